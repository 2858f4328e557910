#include "cli/reading.h"

#include "analysis/names.h"
#include "base/progress.h"
#include "cli/command.h"
#include "cli/filter_typos.h"
#include "cli/options.h"
#include "trace/store/open.h"
#include "trace/store/retype.h"

static void add_option(GArray *entries, bool wanted, GOptionEntry entry)
{
    if (wanted) {
        g_array_append_val(entries, entry);
    }
}

static bool check_operands(const struct reading *reading, const struct reading_syntax *syntax, const char *command)
{
    const int given = (int)g_strv_length(reading->operands);
    const int most = syntax->operand_count + syntax->optional_operands;
    if (given > most) {
        complain("%s does not take '%s'%s", command, reading->operands[most],
                 syntax->options & READING_INPUT ? "; name the trace with -i FILE" : "");
    } else if (given < syntax->operand_count) {
        complain("%s needs %s; `ichnaea %s --help` has examples", command, syntax->operands, command);
    }
    return given >= syntax->operand_count && given <= most;
}

bool reading_parse(struct reading *reading, const struct reading_syntax *syntax, int argc, char **argv)
{
    *reading = (struct reading){0};
    const char *command = argv[0];
    g_autofree char *program = g_strconcat("ichnaea ", command, NULL);
    g_autofree char *examples = syntax->examples != NULL ? g_strconcat("Examples:\n", syntax->examples, NULL) : NULL;
    g_set_prgname(program);
    g_autoptr(GOptionContext) context = g_option_context_new(syntax->operands);
    g_option_context_set_summary(context, syntax->summary);
    g_option_context_set_description(context, examples);

    gboolean no_pager = FALSE;
    g_autoptr(GArray) entries = g_array_new(FALSE, FALSE, sizeof(GOptionEntry));
    add_option(entries, syntax->options & READING_INPUT,
               (GOptionEntry){"input", 'i', 0, G_OPTION_ARG_FILENAME, &reading->input,
                              "the trace (default: " TRACE_DEFAULT_NAME ")", "FILE"});
    add_option(entries, syntax->options & READING_JSON,
               (GOptionEntry){"json", 0, 0, G_OPTION_ARG_NONE, &reading->json, "print JSON", NULL});
    for (const GOptionEntry *entry = syntax->entries; entry != NULL && entry->long_name != NULL; entry++) {
        g_array_append_val(entries, *entry);
    }
    if (syntax->options & (READING_FILTERS | READING_PLACES)) {
        filter_options_add(&reading->filter_options, entries, !(syntax->options & READING_FILTERS));
    }
    add_option(entries, syntax->options & (READING_FILTERS | READING_TYPES),
               (GOptionEntry){"as", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &reading->types,
                              "read the object under that type", "OBJECT=TYPE[+OFFSET]"});
    add_option(entries, syntax->options & READING_PAGER,
               (GOptionEntry){"no-pager", 0, 0, G_OPTION_ARG_NONE, &no_pager, "do not start a pager", NULL});
    add_option(entries, true,
               (GOptionEntry){G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &reading->operands, NULL, NULL});

    g_autoptr(GError) error = NULL;
    bool parsed = options_parse(context, entries, argc, argv, &error);
    if (!parsed) {
        complain("%s; `%s --help` lists the options", error->message, program);
    }
    reading->input = reading->input != NULL ? reading->input : g_strdup(TRACE_DEFAULT_NAME);
    reading->operands = reading->operands != NULL ? reading->operands : g_new0(char *, 1);
    reading->paged = syntax->options & READING_PAGER && !no_pager && !reading->json;
    return parsed && check_operands(reading, syntax, command) &&
           filter_options_read(&reading->filter_options, &reading->filter);
}

static size_t show_warnings(const struct trace *trace, size_t shown)
{
    for (const char *const *warnings = trace_summary(trace)->warnings; warnings[shown] != NULL; shown++) {
        g_autofree char *line = g_strdelimit(g_strdup(warnings[shown]), "\n", ' ');
        complain("warning: %s", line);
    }
    return shown;
}

static struct trace *open_and_warn(const char *path, bool lazy)
{
    g_autoptr(GError) error = NULL;
    struct trace *trace = (lazy ? trace_open_lazily : trace_open)(path, &error);
    if (trace == NULL) {
        complain("%s", error->message);
    } else {
        show_warnings(trace, 0);
    }
    return trace;
}

struct trace *reading_open_path(const char *path)
{
    return open_and_warn(path, false);
}

static bool has_object(const struct reading *reading, const char *name)
{
    if (object_first_named(reading->trace, name) == NULL) {
        g_autofree char *names = object_names_text(reading->trace);
        complain("%s has no object '%s'; it has %s", reading->input, name, names);
        return false;
    }
    return true;
}

static bool check_objects(const struct reading *reading)
{
    const char *const *name = reading->filter.objects;
    while (name != NULL && *name != NULL && has_object(reading, *name)) {
        name++;
    }
    return name == NULL || *name == NULL;
}

static bool give_types(const struct reading *reading)
{
    for (char *const *text = reading->types; text != NULL && *text != NULL; text++) {
        const char *equals = strrchr(*text, '=');
        g_autofree char *object = g_strstrip(g_strndup(*text, equals != NULL ? (size_t)(equals - *text) : 0));
        g_autoptr(GError) error = NULL;
        if (object[0] == '\0') {
            g_autofree char *names = object_names_text(reading->trace);
            complain("--as takes OBJECT=TYPE, as in --as make_job=job, not '%s'; the trace has %s", *text, names);
            return false;
        }
        if (!has_object(reading, object)) {
            return false;
        }
        if (!trace_retype(reading->trace, object, equals + 1, &error)) {
            complain("--as '%s': %s", *text, error->message);
            return false;
        }
    }
    return true;
}

bool reading_open(struct reading *reading)
{
    reading->trace = open_and_warn(reading->input, reading->lazy);
    if (reading->trace == NULL) {
        return false;
    }
    reading->warnings_shown = g_strv_length((char **)trace_summary(reading->trace)->warnings);
    if (!check_objects(reading) || !give_types(reading)) {
        return false;
    }
    filter_warn_of_typos(reading->trace, &reading->filter);
    return true;
}

struct output *reading_start_output(struct reading *reading)
{
    if (reading->output.text == NULL) {
        output_init(&reading->output, reading->paged);
    }
    return &reading->output;
}

int reading_finish(struct reading *reading, int status)
{
    g_autoptr(GError) error = NULL;
    progress_clear();
    if (reading->output.text != NULL && !output_finish(&reading->output, &error)) {
        complain("%s", error->message);
        status = EXIT_ERROR;
    }
    if (reading->trace != NULL) {
        show_warnings(reading->trace, reading->warnings_shown);
    }
    trace_close(reading->trace);
    g_free(reading->input);
    g_strfreev(reading->operands);
    g_strfreev(reading->types);
    filter_options_deinit(&reading->filter_options);
    return status;
}
