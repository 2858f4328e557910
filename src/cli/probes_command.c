#include "base/json.h"
#include "cli/command.h"
#include "cli/module_operand.h"
#include "cli/reading.h"
#include "symbols/linkage.h"
#include "symbols/probes.h"

#define NAME_COLUMN 44U

static void append_json(GString *out, const struct probe *probe, const char *name)
{
    json_open(out, '{');
    json_string(json_key(out, "name"), name);
    json_string(json_key(out, "provider"), probe->provider);
    json_address(json_key(out, "address"), probe->address);
    if (probe->semaphore != 0) {
        json_address(json_key(out, "semaphore"), probe->semaphore);
    }
    json_string(json_key(out, "arguments"), probe->arguments);
    json_close(out, '}');
}

static void append_text(GString *out, const struct probe *probe, const char *name)
{
    const size_t start = out->len;
    text_safe(out, name);
    text_align_left(out, start, NAME_COLUMN);
    text_add(out, " ");
    text_address(out, probe->address);
    text_add(out, probe->arguments[0] != '\0' ? "  " : "");
    text_safe(out, probe->arguments);
    text_add(out, probe->semaphore != 0 ? "  (has a semaphore)" : "");
}

static gint compare_probes(gconstpointer left, gconstpointer right)
{
    const struct probe *first = left;
    const struct probe *second = right;
    const int by_provider = strcmp(first->provider, second->provider);
    return by_provider != 0 ? by_provider : strcmp(first->name, second->name);
}

static void report_problems(struct module_file *file, const GArray *probes, const GPtrArray *problems)
{
    const char *path = module_file_path(file);
    for (guint i = 0; i < problems->len; i++) {
        complain("%s: %s", path, (const char *)problems->pdata[i]);
    }
    for (guint i = 0; i < probes->len; i++) {
        const struct probe *probe = &g_array_index(probes, struct probe, i);
        struct probe_arguments arguments;
        probe_parse_arguments(file, probe, &arguments);
        if (!arguments.understood) {
            complain("%s: some arguments of %s:%s cannot be read (%s)", path, probe->provider, probe->name,
                     probe->arguments);
        }
    }
    if (probes->len == 0) {
        const bool is_libc = g_strcmp0(linkage_soname(file), "libc.so.6") == 0;
        complain("%s %s; `record --call FUNCTION` traces any function", path,
                 is_libc ? "was built without glibc's SystemTap probes" : "has no probes");
    }
}

static int run(int argc, char **argv)
{
    const struct reading_syntax syntax = {
        .operands = "FILE [GLOB]",
        .operand_count = 1,
        .optional_operands = 1,
        .summary = "List the USDT (SystemTap) probes of a program or library, by the names that `record --probe` "
                   "takes. GLOB keeps only the names that match it.",
        .examples = "  ichnaea probes python3\n  ichnaea probes ./server 'server:request*'",
        .options = READING_JSON | READING_PAGER,
    };
    struct reading reading;
    struct module_file *file = NULL;
    if (!reading_parse(&reading, &syntax, argc, argv) ||
        (file = module_operand_open(reading.operands[0], NULL)) == NULL) {
        return reading_finish(&reading, EXIT_ERROR);
    }
    g_autoptr(GPtrArray) problems = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GArray) probes = probes_read(file, problems);
    g_array_sort(probes, compare_probes);
    report_problems(file, probes, problems);

    struct output *output = reading_start_output(&reading);
    bool listed = false;
    for (guint i = 0; i < probes->len && output_drain(output); i++) {
        const struct probe *probe = &g_array_index(probes, struct probe, i);
        g_autofree char *name = g_strconcat(probe->provider, ":", probe->name, NULL);
        if (reading.operands[1] == NULL || probe_is_named(probe, reading.operands[1])) {
            (reading.json ? append_json : append_text)(output->text, probe, name);
            text_add(output->text, "\n");
            listed = true;
        }
    }
    if (!listed && probes->len != 0 && reading.operands[1] != NULL) {
        complain("%s has no probe that matches '%s'", reading.operands[0], reading.operands[1]);
    }
    module_file_close(file);
    return reading_finish(&reading, EXIT_FINE);
}

static const struct command probes_command = {"probes", "List the USDT probes of a program or library.", 120, run};
REGISTER_COMMAND(probes_command);
