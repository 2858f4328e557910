#include "cli/filter_options.h"

#include "base/output.h"
#include "cli/syntax.h"
#include "cli/values.h"

/* "read, write, ... or signal". Free it. */
static char *list_kinds(void)
{
    GString *list = g_string_new(event_kind_name(0));
    for (enum event_kind kind = 1; kind < EVENT_KIND_COUNT; kind++) {
        g_string_append_printf(list, "%s%s", kind + 1 < EVENT_KIND_COUNT ? ", " : " or ", event_kind_name(kind));
    }
    return g_string_free(list, FALSE);
}

void filter_options_add(struct filter_options *options, GArray *entries, bool only_places)
{
    enum { PLACES = 2 };
    g_autofree char *kinds = list_kinds();
    g_autofree char *kind_help = g_strdup_printf("Keep these kinds of event. Each is one of %s.", kinds);
    const GOptionArg list = G_OPTION_ARG_FILENAME_ARRAY;
    const GOptionArg none = G_OPTION_ARG_NONE;
    const GOptionEntry added[] = {
        {"object", 0, 0, list, &options->objects,
         "Keep the events of this object. Give its name, a glob, or NAME#ID if several share the name.", "OBJECT"},
        {"field", 0, 0, list, &options->fields,
         "Keep the accesses that touch this field. Give a path such as limits.max, or bytes as +OFFSET/SIZE.", "FIELD"},
        {"kind", 0, 0, list, &options->kinds, g_intern_string(kind_help), "KIND[,KIND]"},
        {"changes", 0, 0, none, &options->changes, "Keep the writes that changed a value.", NULL},
        {"freed", 0, 0, none, &options->freed, "Keep the accesses to a heap block after it was freed.", NULL},
        {"outside", 0, 0, none, &options->outside, "Keep the writes outside the bounds of a heap block.", NULL},
        {"function", 0, 0, list, &options->functions,
         "Keep the events that have this function anywhere on their call stack.", "FUNCTION"},
        {"line", 0, 0, list, &options->lines,
         "Keep the events that have this source line anywhere on their call stack. FILE:FIRST-LAST gives a range of "
         "lines, and FILE alone the whole file.",
         "FILE:LINE"},
        {"pid", 0, 0, list, &options->pids, "Keep the events of these processes.", "PID[,PID]"},
        {"tid", 0, 0, list, &options->tids, "Keep the events of these threads.", "TID[,TID]"},
        {"from", 0, 0, list, &options->from, "Start at the event with this number.", "SEQ"},
        {"to", 0, 0, list, &options->to, "End at the event with this number.", "SEQ"},
    };
    syntax_add_heading(entries, "Filters (one that is given twice keeps what matches either value)");
    g_array_append_vals(entries, added, only_places ? PLACES : G_N_ELEMENTS(added));
}

bool filter_parse_ids(const char *option, char *const *texts, uint32_t **ids, GError **error)
{
    if (texts == NULL) {
        *ids = NULL;
        return true;
    }
    GArray *found = g_array_new(TRUE, FALSE, sizeof(uint32_t));
    const char *noun = strcmp(option, "tid") == 0 ? "thread" : "process";
    while (*texts != NULL && value_parse_ids(option, noun, *texts, found, error)) {
        texts++;
    }
    *ids = (void *)g_array_free(found, FALSE);
    return *texts == NULL;
}

/* If --from or --to is repeated, the value that gives the widest range counts. */
static bool parse_end(const char *option, char *const *texts, bool is_upper, uint64_t *end, GError **error)
{
    for (size_t i = 0; texts != NULL && texts[i] != NULL; i++) {
        uint64_t seq = 0;
        if (!g_ascii_string_to_unsigned(texts[i] + (texts[i][0] == '#'), 10, 0, UINT64_MAX, &seq, NULL)) {
            return fail_with(error, "--%s takes the number of an event, as `ichnaea log` prints it, not '%s'", option,
                             texts[i]);
        }
        *end = i == 0 || (seq > *end) == is_upper ? seq : *end;
    }
    return true;
}

static bool parse_kinds(char **lists, uint32_t *kinds, GError **error)
{
    g_autofree char *joined = lists != NULL ? g_strjoinv(",", lists) : NULL;
    g_auto(GStrv) names = joined != NULL ? g_strsplit(joined, ",", -1) : NULL;
    for (char **name = names; name != NULL && *name != NULL; name++) {
        enum event_kind kind = EVENT_READ;
        if (!event_kind_parse(g_strstrip(*name), &kind)) {
            g_autofree char *known = list_kinds();
            return fail_with(error, "'%s' is not a kind of event; --kind takes %s", *name, known);
        }
        *kinds |= 1U << kind;
    }
    return true;
}

static bool add_lines(GArray **ranges, const char *option, const char *text, GError **error)
{
    struct source_lines lines;
    if (!source_lines_parse(&lines, text)) {
        return fail_with(error, "--%s takes a file and a line, such as parse.c:88 or parse.c:80-95, not '%s'", option,
                         text);
    }
    if (*ranges == NULL) {
        *ranges = g_array_new(TRUE, FALSE, sizeof lines);
        g_array_set_clear_func(*ranges, source_lines_deinit);
    }
    g_array_append_val(*ranges, lines);
    return true;
}

static bool parse_lines(struct filter_options *options, struct event_filter *filter, GError **error)
{
    for (char **text = options->lines; text != NULL && *text != NULL; text++) {
        if (!add_lines(&options->line_ranges, "line", *text, error)) {
            return false;
        }
    }
    filter->lines = options->line_ranges != NULL ? (const void *)options->line_ranges->data : NULL;
    return true;
}

/* No function's name ends with a colon and a number, so a --function that does is taken as FILE:LINE. */
static bool parse_functions(struct filter_options *options, struct event_filter *filter, GError **error)
{
    if (options->functions == NULL) {
        return true;
    }
    options->function_names = g_ptr_array_new();
    for (char **text = options->functions; *text != NULL; text++) {
        if (!g_regex_match_simple("^[^:]+: *[0-9][-0-9:. ]*$", *text, G_REGEX_RAW, 0)) {
            g_ptr_array_add(options->function_names, *text);
        } else if (!add_lines(&options->function_ranges, "function", *text, error)) {
            return false;
        }
    }
    g_ptr_array_add(options->function_names, NULL);
    filter->functions = (const char *const *)options->function_names->pdata;
    filter->function_lines = options->function_ranges != NULL ? (const void *)options->function_ranges->data : NULL;
    return true;
}

static void warn_of_conflicts(const struct filter_options *options, const struct event_filter *filter)
{
    const uint32_t stores = 1U << EVENT_WRITE | 1U << EVENT_UPDATE | 1U << EVENT_UNSEEN;
    const uint32_t accesses = stores | 1U << EVENT_READ;
    const char *option = filter->changes   ? "--changes"
                         : filter->freed   ? "--freed"
                         : filter->outside ? "--outside"
                                           : "--field";
    const bool wants_accesses = filter->changes || filter->freed || filter->outside || filter->fields != NULL;
    const uint32_t excluded = wants_accesses ? filter->kinds & ~(filter->changes ? stores : accesses) : 0;
    if (excluded != 0) {
        complain("warning: no %s event can pass %s, though --kind asks for them",
                 event_kind_name(g_bit_nth_lsf(excluded, -1)), option);
    }
    if (options->to != NULL && filter->from > filter->to) {
        complain("warning: --from is later than --to, so no event passes both");
    }
}

bool filter_options_read(struct filter_options *options, struct event_filter *filter, GError **error)
{
    if (!parse_kinds(options->kinds, &filter->kinds, error) || !parse_lines(options, filter, error) ||
        !parse_functions(options, filter, error) ||
        !filter_parse_ids("pid", options->pids, &options->pid_numbers, error) ||
        !filter_parse_ids("tid", options->tids, &options->tid_numbers, error) ||
        !parse_end("from", options->from, false, &filter->from, error) ||
        !parse_end("to", options->to, true, &filter->to, error)) {
        return false;
    }
    filter->objects = (const char *const *)options->objects;
    filter->fields = (const char *const *)options->fields;
    filter->changes = options->changes;
    filter->freed = options->freed;
    filter->outside = options->outside;
    filter->pids = options->pid_numbers;
    filter->tids = options->tid_numbers;
    warn_of_conflicts(options, filter);
    /* Events count from 1, but a `to` of 0 would mean no limit. */
    if (options->to != NULL && filter->to == 0) {
        filter->from = UINT64_MAX;
    }
    return true;
}

void filter_options_deinit(struct filter_options *options)
{
    char **const lists[] = {options->objects, options->fields, options->kinds, options->functions, options->lines,
                            options->pids,    options->tids,   options->from,  options->to};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        g_strfreev(lists[i]);
    }
    g_clear_pointer(&options->function_names, g_ptr_array_unref);
    g_clear_pointer(&options->function_ranges, g_array_unref);
    g_clear_pointer(&options->line_ranges, g_array_unref);
    g_free(options->pid_numbers);
    g_free(options->tid_numbers);
}
