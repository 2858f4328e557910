#include "base/json.h"
#include "cli/command.h"
#include "cli/module_operand.h"
#include "cli/reading.h"
#include "symbols/listing.h"

#define NAME_COLUMN_MAX 48U

static void append_json(GString *out, const struct listed_symbol *symbol)
{
    json_open(out, '{');
    json_string(json_key(out, "name"), symbol->name);
    json_string(json_key(out, "spec"), symbol->spec);
    json_string(json_key(out, "kind"), symbol->kind);
    json_address(json_key(out, "address"), symbol->address);
    json_unsigned(json_key(out, "size"), symbol->size);
    json_optional_string(out, "type", symbol->type);
    json_optional_string(out, "file", symbol->file);
    if (symbol->line > 0) {
        json_signed(json_key(out, "line"), symbol->line);
    }
    json_close(out, '}');
    text_add(out, "\n");
}

static void append_text(GString *out, const struct listed_symbol *symbol, size_t name_width)
{
    const size_t start = out->len;
    text_safe(out, symbol->spec);
    text_align_left(out, start, name_width);
    g_string_append_printf(out, " %9" G_GUINT64_FORMAT "  %s", symbol->size, symbol->kind);
    if (symbol->type != NULL) {
        text_add(out, " ");
        text_safe(out, symbol->type);
    }
    if (symbol->file != NULL) {
        g_autofree char *name = g_path_get_basename(symbol->file);
        text_add(out, ", ");
        text_safe(out, name);
    }
    if (symbol->line > 0) {
        g_string_append_printf(out, ":%d", symbol->line);
    }
    text_add(out, "\n");
}

static void print_listing(struct reading *reading, const GArray *listing)
{
    size_t name_width = strlen("NAME");
    for (guint i = 0; i < listing->len; i++) {
        const size_t width = strlen(g_array_index(listing, struct listed_symbol, i).spec);
        name_width = width <= NAME_COLUMN_MAX ? MAX(name_width, width) : name_width;
    }
    struct output *output = reading_start_output(reading);
    if (!reading->json && listing->len > 0) {
        g_string_append_printf(output->text, "%-*s %9s  WHAT\n", (int)name_width, "NAME", "BYTES");
    }
    for (guint i = 0; i < listing->len && output_drain(output); i++) {
        const struct listed_symbol *symbol = &g_array_index(listing, struct listed_symbol, i);
        if (reading->json) {
            append_json(output->text, symbol);
        } else {
            append_text(output->text, symbol, name_width);
        }
    }
}

static int run(int argc, char **argv)
{
    gboolean functions = FALSE;
    g_auto(GStrv) debug_dirs = NULL;
    const GOptionEntry entries[] = {
        {"functions", 0, 0, G_OPTION_ARG_NONE, &functions, "list functions, for --alloc, --call and --ignore", NULL},
        {"debug-dir", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &debug_dirs, "also look there for debug files", "DIR"},
        G_OPTION_ENTRY_NULL,
    };
    const struct reading_syntax syntax = {
        .operands = "FILE [GLOB]",
        .operand_count = 1,
        .optional_operands = 1,
        .summary = "List the variables of a program or library, by the names that `record -w` takes.",
        .examples = "  ichnaea symbols ./server 'stats_*'\n  ichnaea symbols --functions ./server '*alloc*'",
        .options = READING_JSON | READING_PAGER,
        .entries = entries,
    };
    struct reading reading;
    struct module_file *file = NULL;
    if (!reading_parse(&reading, &syntax, argc, argv) ||
        (file = module_operand_open(reading.operands[0], (const char *const *)debug_dirs)) == NULL) {
        return reading_finish(&reading, EXIT_ERROR);
    }
    for (char **folder = debug_dirs; folder != NULL && *folder != NULL; folder++) {
        if (!g_file_test(*folder, G_FILE_TEST_IS_DIR)) {
            complain("warning: --debug-dir %s is not a folder, so no debug files were found there", *folder);
        }
    }
    const char *glob = reading.operands[1] != NULL ? reading.operands[1] : "*";
    g_autoptr(GArray) listing = functions ? listing_of_functions(file, glob) : listing_of_variables(file, glob);
    if (listing->len == 0) {
        complain("%s has no %s that matches '%s'", reading.operands[0], functions ? "function" : "variable", glob);
    }
    if (!module_file_has_symtab(file)) {
        complain("%s is stripped, so only its exported names are known; install its debug symbols, or name their "
                 "folder with --debug-dir",
                 reading.operands[0]);
    }
    module_file_close(file);
    print_listing(&reading, listing);
    return reading_finish(&reading, EXIT_FINE);
}

static const struct command symbols_command = {"symbols", "list what can be watched in a program or library", 110, run};
REGISTER_COMMAND(symbols_command);
