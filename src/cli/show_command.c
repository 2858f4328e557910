#include "analysis/names.h"
#include "analysis/region.h"
#include "analysis/snapshot.h"
#include "analysis/tally.h"
#include "base/error.h"
#include "base/json.h"
#include "cli/command.h"
#include "cli/reading.h"

enum { SHOWN_COPIES = 8 };

struct show_options {
    char *at;
    char **pids;
    gboolean all;
};

/* Objects of one name may have different types, and it is enough that one has the field. `*problem` stays NULL if
 * none has the name. */
static bool some_object_has(const struct trace *trace, const char *name, const char *path, GError **problem)
{
    g_autoptr(GHashTable) tried = g_hash_table_new(NULL, NULL);
    const GPtrArray *objects = trace_objects(trace);
    for (guint i = 0; i < objects->len; i++) {
        const struct object *object = objects->pdata[i];
        struct region region;
        if (object_is_named(object, name) && g_hash_table_add(tried, (void *)object->class) &&
            region_try(&region, object, path, problem)) {
            return true;
        }
    }
    return false;
}

/* The longest start of the operand that names an object; the rest is a field's path. Free it. */
static char *find_object_name(const struct trace *trace, const char *operand, GError **error)
{
    for (size_t length = strlen(operand); length > 0; length--) {
        g_autofree char *name = g_strndup(operand, length);
        g_autoptr(GError) problem = NULL;
        if (strchr(".[(%+", operand[length]) != NULL && some_object_has(trace, name, operand + length, &problem)) {
            return g_steal_pointer(&name);
        }
        if (problem != NULL) {
            g_propagate_error(error, g_steal_pointer(&problem));
            return NULL;
        }
    }
    g_autofree char *names = object_names_text(trace);
    fail_with(error, "the trace has no object '%s'; it has %s", operand, names);
    return NULL;
}

static bool parse_seq(const char *text, uint64_t last, uint64_t *seq, GError **error)
{
    return text == NULL || g_ascii_string_to_unsigned(text + (text[0] == '#'), 10, 1, last, seq, NULL) ||
           fail_with(error, "--at takes a number from 1 to %" G_GUINT64_FORMAT " in this trace, not '%s'", last, text);
}

static void write_copies(struct reading *reading, const GPtrArray *copies, const struct snapshot_request *request)
{
    struct output *output = reading_start_output(reading);
    GString *out = output->text;
    const unsigned shown = request->everything ? copies->len : MIN(copies->len, SHOWN_COPIES);
    if (request->json) {
        json_open(out, '{');
        json_unsigned(json_key(out, "at"), request->seq);
        verdict_append_json(out, reading->trace);
        json_unsigned(json_key(out, "omitted"), copies->len - shown);
        json_open(json_key(out, "objects"), '[');
    }
    for (unsigned i = 0; i < shown && output_drain(output); i++) {
        text_add(out, i > 0 && !request->json ? "\n" : "");
        snapshot_write(output, reading->trace, copies->pdata[i], request);
    }
    if (request->json) {
        text_add(out, "]}\n");
    } else if (shown < copies->len) {
        g_string_append_printf(out,
                               "\nThese are the %u touched last, of %u objects with that name. Choose others with "
                               "NAME#ID or --pid, or give --all.\n",
                               shown, copies->len);
    }
}

static bool show(struct reading *reading, const struct show_options *options, GError **error)
{
    struct trace *trace = reading->trace;
    const char *operand = reading->operands[0];
    if (trace_only_counts(trace)) {
        return fail_with(error, "this trace was recorded with --count, so there are no events to replay; record "
                                "again without it, or use `ichnaea report`");
    }
    const uint64_t last = trace_summary(trace)->events;
    struct snapshot_request request = {.seq = last, .json = reading->json, .everything = options->all};
    g_autofree uint32_t *pids = NULL;
    g_autofree char *name = find_object_name(trace, operand, error);
    if (name == NULL || !parse_seq(options->at, last, &request.seq, error) ||
        !filter_parse_ids("pid", options->pids, &pids, error)) {
        return false;
    }
    request.path = operand + strlen(name);
    g_autoptr(GPtrArray) copies = copies_at(trace, name, request.seq, pids);
    for (guint i = copies->len; i-- != 0;) {
        struct region region;
        if (!region_resolve(&region, ((const struct object_copy *)copies->pdata[i])->object, request.path, NULL)) {
            g_ptr_array_remove_index(copies, i);
        }
    }
    if (copies->len == 0) {
        return fail_with(error,
                         "%s has no event about '%s' up to event %" G_GUINT64_FORMAT
                         "; `ichnaea log --object NAME` lists the events of an object",
                         pids != NULL ? "that process" : "the trace", operand, request.seq);
    }
    verdict_warn(trace, reading->input);
    write_copies(reading, copies, &request);
    return true;
}

static int run(int argc, char **argv)
{
    struct show_options options = {0};
    const GOptionEntry entries[] = {
        {"at", 0, 0, G_OPTION_ARG_FILENAME, &options.at,
         "Show the object just after the event with this number. The default is the last event.", "SEQ"},
        {"pid", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options.pids, "Show only the copies in these processes.",
         "PID[,PID]"},
        {"all", 0, 0, G_OPTION_ARG_NONE, &options.all,
         "Show every object of that name and every element, however many there are.", NULL},
        {0},
    };
    const struct reading_syntax syntax = {
        .operands = "OBJECT",
        .operand_count = 1,
        .summary = "Print each field of an object with its value and the code that last wrote it. OBJECT may end with "
                   "the path of one field. Where several objects have the same name, NAME#ID chooses one.",
        .examples = "  ichnaea show config\n"
                    "  ichnaea show config.limits --at 17\n"
                    "  ichnaea show 'make_node#42' crash.trace\n",
        .options = READING_INPUT | READING_TYPES | READING_JSON | READING_PAGER | READING_COLOUR,
        .entries = entries,
    };
    struct reading reading;
    g_autoptr(GError) error = NULL;
    const bool shown =
        reading_parse(&reading, &syntax, argc, argv) && reading_open(&reading) && show(&reading, &options, &error);
    if (error != NULL) {
        complain("%s", error->message);
    }
    const char *operand = reading.operands[0];
    if (!shown && operand != NULL && g_str_has_suffix(operand, ".trace") && g_file_test(operand, G_FILE_TEST_EXISTS)) {
        complain("%s was taken as the name of an object; to read that trace, run `ichnaea show OBJECT %s`", operand,
                 operand);
    }
    g_free(options.at);
    g_strfreev(options.pids);
    return reading_finish(&reading, shown ? EXIT_FINE : EXIT_ERROR);
}

static const struct command command = {"show", "Print an object's fields, and who last wrote each.", 50, run};
REGISTER_COMMAND(command);
