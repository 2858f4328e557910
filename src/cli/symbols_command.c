#include "base/json.h"
#include "cli/command.h"
#include "cli/module_operand.h"
#include "cli/reading.h"
#include "symbols/debug_server.h"
#include "symbols/local_listing.h"
#include "symbols/names.h"
#include "symbols/type_listing.h"

#define NAME_COLUMN_MAX 48U
#define MEMBER_INDENT "  ."

struct query {
    gboolean functions;
    gboolean types;
    char *function; /* of --locals, or NULL */
    const char *glob;
};

static void append_member_json(GString *out, const struct listed_member *member)
{
    json_open(out, '{');
    json_string(json_key(out, "name"), member->name);
    if (member->has_offset) {
        json_unsigned(json_key(out, "offset"), member->bit_position / 8);
    }
    json_unsigned(json_key(out, "size"), member->size);
    json_string(json_key(out, "type"), member->type);
    if (member->bit_size != 0) {
        json_unsigned(json_key(out, "bit_offset"), member->bit_position % 8);
        json_unsigned(json_key(out, "bit_size"), member->bit_size);
    }
    json_close(out, '}');
}

static void append_json(GString *out, const struct listed_symbol *symbol)
{
    json_open(out, '{');
    json_string(json_key(out, "name"), symbol->name);
    json_string(json_key(out, "spec"), symbol->spec);
    json_string(json_key(out, "kind"), symbol->kind);
    if (symbol->has_address) {
        json_address(json_key(out, "address"), symbol->address);
    }
    json_unsigned(json_key(out, "size"), symbol->size);
    json_optional_string(out, "type", symbol->type);
    json_optional_string(out, "file", symbol->file);
    if (symbol->line > 0) {
        json_signed(json_key(out, "line"), symbol->line);
    }
    json_optional_string(out, "storage", symbol->storage);
    json_optional_string(out, "target", symbol->target);
    if (symbol->members != NULL) {
        json_open(json_key(out, "members"), '[');
        for (guint i = 0; i < symbol->members->len; i++) {
            append_member_json(out, &g_array_index(symbol->members, struct listed_member, i));
        }
        json_close(out, ']');
    }
    json_close(out, '}');
    text_add(out, "\n");
}

static void append_member_text(GString *out, const struct listed_member *member, size_t name_width)
{
    const size_t start = out->len;
    text_add(out, MEMBER_INDENT);
    text_safe(out, member->name);
    text_align_left(out, start, name_width);
    g_string_append_printf(out, " %9" G_GUINT64_FORMAT "  ", member->size);
    if (member->has_offset) {
        g_string_append_printf(out, "+%" G_GUINT64_FORMAT " ", member->bit_position / 8);
    }
    text_safe(out, member->type);
    if (member->bit_size != 0) {
        g_string_append_printf(out, " : %" G_GUINT64_FORMAT ", from bit %u", member->bit_size,
                               (unsigned)(member->bit_position % 8));
    }
    text_add(out, member->has_offset ? "\n" : ", in a virtual base\n");
}

static void append_storage(GString *out, const struct listed_symbol *local)
{
    static const char *const words[][2] = {{"memory", ", in memory"},
                                           {"mixed", ", at times in memory"},
                                           {"registers", ", only in registers"},
                                           {"none", ", optimised out"}};
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
        text_add(out, strcmp(local->storage, words[i][0]) == 0 ? words[i][1] : "");
    }
    if (local->target != NULL) {
        text_add(out, "; '");
        text_safe(out, local->target);
        text_add(out, "' watches its target");
    }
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
    if (symbol->storage != NULL) {
        append_storage(out, symbol);
    }
    text_add(out, "\n");
    for (guint i = 0; symbol->members != NULL && i < symbol->members->len; i++) {
        append_member_text(out, &g_array_index(symbol->members, struct listed_member, i), name_width);
    }
}

static size_t widened(size_t width, size_t wanted)
{
    return wanted <= NAME_COLUMN_MAX ? MAX(width, wanted) : width;
}

static void print_listing(struct reading *reading, const GArray *listing)
{
    size_t name_width = strlen("NAME");
    for (guint i = 0; i < listing->len; i++) {
        const struct listed_symbol *symbol = &g_array_index(listing, struct listed_symbol, i);
        name_width = widened(name_width, strlen(symbol->spec));
        for (guint j = 0; symbol->members != NULL && j < symbol->members->len; j++) {
            const char *name = g_array_index(symbol->members, struct listed_member, j).name;
            name_width = widened(name_width, strlen(MEMBER_INDENT) + strlen(name));
        }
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

static bool has_wildcard(const char *glob)
{
    struct name_pattern pattern;
    name_pattern_init(&pattern, glob);
    const bool is_glob = pattern.is_glob;
    name_pattern_deinit(&pattern);
    return is_glob;
}

/* A glob reaches locals only if it spells out their function, as `serve::*` does. */
static GArray *list_variables(struct module_file *file, const char *glob)
{
    GArray *listing = listing_of_variables(file, glob);
    const char *last = name_last_part(glob);
    g_autofree char *function =
        last > glob + strlen("::") ? g_strndup(glob, (size_t)(last - glob) - strlen("::")) : NULL;
    if (function != NULL && !has_wildcard(function)) {
        listing_add_locals(file, function, last, listing);
    }
    return listing;
}

static GArray *list(struct module_file *file, const struct query *query, bool as_json)
{
    if (query->functions) {
        return listing_of_functions(file, query->glob);
    }
    if (query->types) {
        return listing_of_types(file, query->glob, as_json || !has_wildcard(query->glob));
    }
    if (query->function == NULL) {
        return list_variables(file, query->glob);
    }
    g_autofree char *statics = g_strconcat(query->function, "::", query->glob, NULL);
    GArray *listing = listing_of_variables(file, statics);
    listing_add_locals(file, query->function, query->glob, listing);
    return listing;
}

static bool has_function(struct module_file *file, const char *name)
{
    g_autoptr(GArray) functions = has_wildcard(name) ? NULL : listing_of_functions(file, name);
    return functions != NULL && functions->len > 0;
}

static void explain_empty(struct module_file *file, const char *name, const struct query *query)
{
    if ((query->types || query->function != NULL) && module_file_dwarf(file) == NULL) {
        complain("%s has no debug info, so its %s cannot be listed: %s", name, query->types ? "types" : "locals",
                 debug_info_remedy(file));
    } else if (query->function != NULL && !has_function(file, query->function)) {
        complain("%s has no function that matches '%s'; --functions lists them", name, query->function);
    } else if (query->function != NULL && module_file_has_go(file)) {
        complain("%s has no C local in %s that matches '%s'; the locals of Go functions cannot be watched, because Go "
                 "moves its stacks",
                 name, query->function, query->glob);
    } else if (query->function != NULL) {
        complain("the debug info of %s has no local of %s that matches '%s'", name, query->function, query->glob);
    } else if (query->functions || query->types) {
        complain("%s has no %s that matches '%s'", name, query->types ? "type" : "function", query->glob);
    } else {
        complain("%s has no variable that matches '%s'%s", name, query->glob,
                 has_function(file, query->glob) ? "; that is a function, and --locals lists its variables" : "");
    }
}

static int run(int argc, char **argv)
{
    struct query query = {0};
    g_autofree char *function = NULL;
    g_auto(GStrv) debug_dirs = NULL;
    const GOptionEntry entries[] = {
        {"functions", 0, 0, G_OPTION_ARG_NONE, &query.functions,
         "List functions, by the names that --alloc, --call and --ignore take.", NULL},
        {"types", 0, 0, G_OPTION_ARG_NONE, &query.types,
         "List types. If GLOB is the whole name of one, also list its members.", NULL},
        {"locals", 0, 0, G_OPTION_ARG_FILENAME, &function,
         "List the local variables and the arguments of this function.", "FUNCTION"},
        {"debug-dir", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &debug_dirs, "Also look for debug files in this folder.",
         "DIR"},
        G_OPTION_ENTRY_NULL,
    };
    const struct reading_syntax syntax = {
        .operands = "FILE [GLOB]",
        .operand_count = 1,
        .optional_operands = 1,
        .summary = "List the variables of a program or library, by the names that `record -w` takes. GLOB keeps only "
                   "the names that match it.",
        .examples = "  ichnaea symbols ./server 'stats_*'\n  ichnaea symbols --functions ./server '*alloc*'\n"
                    "  ichnaea symbols --types ./server conn\n  ichnaea symbols --locals serve ./server",
        .options = READING_JSON | READING_PAGER,
        .entries = entries,
    };
    struct reading reading;
    if (!reading_parse(&reading, &syntax, argc, argv)) {
        return reading_finish(&reading, EXIT_ERROR);
    }
    if (query.functions + query.types + (function != NULL) > 1) {
        complain("give only one of --functions, --types and --locals");
        return reading_finish(&reading, EXIT_ERROR);
    }
    struct module_file *file = module_operand_open(reading.operands[0], (const char *const *)debug_dirs);
    if (file == NULL) {
        return reading_finish(&reading, EXIT_ERROR);
    }
    for (char **folder = debug_dirs; folder != NULL && *folder != NULL; folder++) {
        if (!g_file_test(*folder, G_FILE_TEST_IS_DIR)) {
            complain("warning: --debug-dir %s is not a folder, so no debug files were found there", *folder);
        }
    }
    query.function = function;
    query.glob = reading.operands[1] != NULL ? reading.operands[1] : "*";
    g_autoptr(GArray) listing = list(file, &query, reading.json);
    if (listing->len == 0) {
        explain_empty(file, reading.operands[0], &query);
    }
    if (!query.types && function == NULL && !module_file_has_symtab(file) &&
        !(query.functions && module_file_go_table(file, NULL) != NULL)) {
        complain("%s is stripped, so only its exported names are known: %s", reading.operands[0],
                 module_file_dwarf(file) == NULL ? debug_info_remedy(file) : "keep its symbol table");
    }
    if (module_file_dwarf_problem(file) != NULL) {
        complain("not all debug info of %s can be read: %s", reading.operands[0], module_file_dwarf_problem(file));
    }
    module_file_close(file);
    print_listing(&reading, listing);
    return reading_finish(&reading, EXIT_FINE);
}

static const struct command symbols_command = {"symbols", "List what can be watched in a program or library.", 110,
                                               run};
REGISTER_COMMAND(symbols_command);
