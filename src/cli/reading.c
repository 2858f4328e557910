#include "cli/reading.h"

#include "base/progress.h"
#include "cli/command.h"
#include "cli/filter_typos.h"

enum { NAMES_LISTED = 12 };

/* The filters as typed. */
struct filter_words {
    char *object;
    char *field;
    char **kinds;
    gboolean changes;
    gboolean freed;
    char *function;
    char *pid;
    char *tid;
    char *from;
    char *to;
};

static void add_filter_options(GOptionContext *context, struct filter_words *words)
{
    const GOptionEntry entries[] = {
        {"object", 0, 0, G_OPTION_ARG_FILENAME, &words->object, "only this object: a name, a glob or NAME#ID", "NAME"},
        {"field", 0, 0, G_OPTION_ARG_FILENAME, &words->field, "only accesses that overlap this field", "PATH"},
        {"kind", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &words->kinds, "only these kinds of event", "KIND[,KIND]"},
        {"changes", 0, 0, G_OPTION_ARG_NONE, &words->changes, "only accesses that change a watched bit", NULL},
        {"freed", 0, 0, G_OPTION_ARG_NONE, &words->freed, "only accesses to a heap block after its free", NULL},
        {"function", 0, 0, G_OPTION_ARG_FILENAME, &words->function, "only with this function on the stack", "NAME"},
        {"pid", 0, 0, G_OPTION_ARG_FILENAME, &words->pid, "only this process", "N"},
        {"tid", 0, 0, G_OPTION_ARG_FILENAME, &words->tid, "only this thread", "N"},
        {"from", 0, 0, G_OPTION_ARG_FILENAME, &words->from, "start at this event", "SEQ"},
        {"to", 0, 0, G_OPTION_ARG_FILENAME, &words->to, "end with this event", "SEQ"},
        G_OPTION_ENTRY_NULL,
    };
    g_option_context_add_main_entries(context, entries, NULL);
}

static bool parse_number(const char *option, const char *text, uint64_t least, uint64_t most, uint64_t *number)
{
    *number = 0;
    if (text != NULL && !g_ascii_string_to_unsigned(text, 10, least, most, number, NULL)) {
        complain("%s takes a whole number from %" G_GUINT64_FORMAT " up, not '%s'", option, least, text);
        return false;
    }
    return true;
}

static bool parse_kinds(char **lists, uint32_t *kinds)
{
    g_autofree char *joined = lists != NULL ? g_strjoinv(",", lists) : NULL;
    g_auto(GStrv) names = joined != NULL ? g_strsplit(joined[0] != '\0' ? joined : " ", ",", -1) : NULL;
    for (char **name = names; name != NULL && *name != NULL; name++) {
        enum event_kind kind = EVENT_READ;
        if (!event_kind_parse(g_strstrip(*name), &kind)) {
            g_autoptr(GString) known = g_string_new(event_kind_name(0));
            for (kind = 1; kind < EVENT_KIND_COUNT; kind++) {
                g_string_append_printf(known, ", %s", event_kind_name(kind));
            }
            complain("'%s' is not a kind of event; the kinds are %s", *name, known->str);
            return false;
        }
        *kinds |= 1U << kind;
    }
    return true;
}

static const char *keep(struct reading *reading, const char *text)
{
    return text != NULL ? g_string_chunk_insert(reading->strings, text) : NULL;
}

static bool make_filter(struct reading *reading, const struct filter_words *words)
{
    struct event_filter *filter = &reading->filter;
    uint64_t pid = 0;
    uint64_t tid = 0;
    if (!parse_kinds(words->kinds, &filter->kinds) || !parse_number("--pid", words->pid, 1, UINT32_MAX, &pid) ||
        !parse_number("--tid", words->tid, 1, UINT32_MAX, &tid) ||
        !parse_number("--from", words->from, 0, UINT64_MAX, &filter->from) ||
        !parse_number("--to", words->to, 0, UINT64_MAX, &filter->to)) {
        return false;
    }
    /* Events count from 1, but a `to` of 0 would mean no limit. */
    if (words->to != NULL && filter->to == 0) {
        filter->from = UINT64_MAX;
    }
    filter->object = keep(reading, words->object);
    filter->field = keep(reading, words->field);
    filter->function = keep(reading, words->function);
    filter->changes = words->changes;
    filter->freed = words->freed;
    filter->pid = (uint32_t)pid;
    filter->tid = (uint32_t)tid;
    return true;
}

static void free_words(struct filter_words *words)
{
    char *const texts[] = {words->object, words->field, words->function, words->pid,
                           words->tid,    words->from,  words->to};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        g_free(texts[i]);
    }
    g_strfreev(words->kinds);
}

static void add_option(GOptionContext *context, bool wanted, GOptionEntry entry)
{
    if (wanted) {
        g_option_context_add_main_entries(context, (GOptionEntry[]){entry, G_OPTION_ENTRY_NULL}, NULL);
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
    *reading = (struct reading){.strings = g_string_chunk_new(64)};
    const char *command = argv[0];
    g_autofree char *program = g_strconcat("ichnaea ", command, NULL);
    g_autofree char *examples = syntax->examples != NULL ? g_strconcat("Examples:\n", syntax->examples, NULL) : NULL;
    g_set_prgname(program);
    g_autoptr(GOptionContext) context = g_option_context_new(syntax->operands);
    g_option_context_set_summary(context, syntax->summary);
    g_option_context_set_description(context, examples);

    gboolean no_pager = FALSE;
    struct filter_words words = {0};
    add_option(context, syntax->options & READING_INPUT,
               (GOptionEntry){"input", 'i', 0, G_OPTION_ARG_FILENAME, &reading->input,
                              "the trace (default: " TRACE_DEFAULT_NAME ")", "FILE"});
    add_option(context, syntax->options & READING_JSON,
               (GOptionEntry){"json", 0, 0, G_OPTION_ARG_NONE, &reading->json, "print JSON", NULL});
    if (syntax->entries != NULL) {
        g_option_context_add_main_entries(context, syntax->entries, NULL);
    }
    if (syntax->options & READING_FILTERS) {
        add_filter_options(context, &words);
    }
    add_option(context, syntax->options & READING_PAGER,
               (GOptionEntry){"no-pager", 0, 0, G_OPTION_ARG_NONE, &no_pager, "do not start a pager", NULL});
    add_option(context, true,
               (GOptionEntry){G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &reading->operands, NULL, NULL});

    g_autoptr(GError) error = NULL;
    bool parsed = g_option_context_parse(context, &argc, &argv, &error);
    if (!parsed) {
        complain("%s; `%s --help` lists the options", error->message, program);
    }
    reading->input = reading->input != NULL ? reading->input : g_strdup(TRACE_DEFAULT_NAME);
    reading->operands = reading->operands != NULL ? reading->operands : g_new0(char *, 1);
    reading->paged = syntax->options & READING_PAGER && !no_pager && !reading->json;
    parsed = parsed && check_operands(reading, syntax, command) && make_filter(reading, &words);
    free_words(&words);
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

static bool check_object(const struct reading *reading)
{
    const GPtrArray *objects = trace_objects(reading->trace);
    g_autoptr(GHashTable) listed = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GString) names = g_string_new(NULL);
    for (guint i = 0; i < objects->len; i++) {
        const struct object *object = objects->pdata[i];
        if (object_is_named(object, reading->filter.object)) {
            return true;
        }
        if (g_hash_table_size(listed) <= NAMES_LISTED && g_hash_table_add(listed, (void *)object->name)) {
            text_add(names, names->len != 0 ? ", " : "");
            text_safe(names, g_hash_table_size(listed) <= NAMES_LISTED ? object->name : "...");
        }
    }
    complain("%s has no object '%s'; it has %s", reading->input, reading->filter.object,
             names->len != 0 ? names->str : "none");
    return false;
}

bool reading_open(struct reading *reading)
{
    reading->trace = open_and_warn(reading->input, reading->lazy);
    if (reading->trace == NULL) {
        return false;
    }
    reading->warnings_shown = g_strv_length((char **)trace_summary(reading->trace)->warnings);
    if (reading->filter.object != NULL && !check_object(reading)) {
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
    g_string_chunk_free(reading->strings);
    return status;
}
