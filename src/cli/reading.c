#include "cli/reading.h"

#include "analysis/names.h"
#include "base/error.h"
#include "base/progress.h"
#include "cli/command.h"
#include "cli/filter_typos.h"
#include "cli/options.h"
#include "trace/store/open.h"
#include "trace/store/retype.h"

#include <sys/stat.h>

static void add_option(GArray *entries, bool wanted, GOptionEntry entry)
{
    if (wanted) {
        g_array_append_val(entries, entry);
    }
}

static GArray *list_options(struct reading *reading, const struct reading_syntax *syntax, gboolean *no_pager)
{
    GArray *entries = syntax_options_create();
    add_option(entries, syntax->options & READING_INPUT,
               (GOptionEntry){"input", 'i', 0, G_OPTION_ARG_FILENAME, &reading->input,
                              "Name the trace, in place of the operand TRACE. The default is " TRACE_DEFAULT_NAME ".",
                              "FILE"});
    syntax_add_options(entries, syntax->entries);
    add_option(entries, syntax->options & (READING_FILTERS | READING_TYPES),
               (GOptionEntry){"as", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &reading->types,
                              "Read the object as that type, starting OFFSET bytes into it.", "OBJECT=TYPE[+OFFSET]"});
    add_option(entries, syntax->options & READING_JSON,
               (GOptionEntry){"json", 0, 0, G_OPTION_ARG_NONE, &reading->json, "Print JSON in place of text.", NULL});
    syntax_add_options(entries, syntax->options & READING_COLOUR ? colour_options : NULL);
    add_option(entries, syntax->options & READING_PAGER,
               (GOptionEntry){"no-pager", 0, 0, G_OPTION_ARG_NONE, no_pager, "Do not start a pager.", NULL});
    syntax_add_help(entries);
    if (syntax->options & (READING_FILTERS | READING_PLACES)) {
        filter_options_add(&reading->filter_options, entries, !(syntax->options & READING_FILTERS));
    }
    return entries;
}

static bool is_same_file(const char *one, const char *other)
{
    struct stat first;
    struct stat second;
    return strcmp(one, other) == 0 || (stat(one, &first) == 0 && stat(other, &second) == 0 &&
                                       first.st_dev == second.st_dev && first.st_ino == second.st_ino);
}

/* Takes the operand after the command's own as the trace. */
static bool take_trace(struct reading *reading, const struct reading_syntax *syntax, const char *command,
                       GPtrArray *operands, GError **error)
{
    const guint own = (guint)syntax->operand_count;
    const bool takes_objects = syntax->options & (READING_FILTERS | READING_PLACES);
    const char *path = operands->pdata[own];
    const char *other = operands->len > own + 1 ? operands->pdata[own + 1] : reading->input;
    if (path[0] == '\0') {
        return fail_with(error, "%s was given an empty name for the trace", command);
    }
    if (operands->len > own + 1 || (other != NULL && !is_same_file(path, other))) {
        return fail_with(error, "%s reads one trace, but was given both '%s' and '%s'", command, path, other);
    }
    if (own != 0 && !g_file_test(path, G_FILE_TEST_EXISTS) && g_file_test(operands->pdata[0], G_FILE_TEST_IS_REGULAR)) {
        return fail_with(error, "there is no trace '%s'; the trace comes last, as in `ichnaea %s %s %s`", path, command,
                         path, (const char *)operands->pdata[0]);
    }
    if (takes_objects && !g_file_test(path, G_FILE_TEST_EXISTS) && strpbrk(path, "/.") == NULL) {
        return fail_with(error, "there is no trace '%s'; if that is the name of an object, give --object %s", path,
                         path);
    }
    g_free(reading->input);
    reading->input = g_strdup(path);
    g_ptr_array_remove_index(operands, own);
    return true;
}

static bool check_operands(struct reading *reading, const struct reading_syntax *syntax, const char *command,
                           GPtrArray *operands, GError **error)
{
    const guint most = (guint)(syntax->operand_count + syntax->optional_operands);
    if (operands->len > most && syntax->options & READING_INPUT) {
        return take_trace(reading, syntax, command, operands, error);
    }
    if (operands->len > most) {
        return fail_with(error, "%s does not take '%s'; `ichnaea %s --help` shows what it takes", command,
                         (const char *)operands->pdata[most], command);
    }
    return operands->len >= (guint)syntax->operand_count ||
           fail_with(error, "%s needs %s; `ichnaea %s --help` has examples", command, syntax->operands, command);
}

bool reading_parse(struct reading *reading, const struct reading_syntax *syntax, int argc, char **argv)
{
    *reading = (struct reading){0};
    gboolean no_pager = FALSE;
    g_autoptr(GArray) entries = list_options(reading, syntax, &no_pager);
    g_autofree char *with_trace = g_strchug(g_strconcat(syntax->operands ?: "", " [TRACE]", NULL));
    const struct syntax whole = {
        .command = argv[0],
        .operands = syntax->options & READING_INPUT ? with_trace : syntax->operands,
        .summary = syntax->summary,
        .options = entries,
        .examples = syntax->examples,
        .statuses = syntax->statuses ?: "  0\tThe command succeeded.\n  2\tThere was an error.",
    };
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) operands = g_ptr_array_new();
    const bool parsed = options_parse(&whole, argc, argv, operands, &error) &&
                        check_operands(reading, syntax, whole.command, operands, &error) &&
                        filter_options_read(&reading->filter_options, &reading->filter, &error);
    if (!parsed) {
        complain("%s", error->message);
    }
    g_ptr_array_add(operands, NULL);
    reading->operands = g_strdupv((char **)operands->pdata);
    reading->input = reading->input != NULL ? reading->input : g_strdup(TRACE_DEFAULT_NAME);
    reading->paged = syntax->options & READING_PAGER && !no_pager && !reading->json;
    return parsed;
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
    return check_objects(reading) && give_types(reading) && filter_check_typos(reading->trace, &reading->filter);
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
