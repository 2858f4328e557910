#include "cli/filter_options.h"

#include "base/output.h"

void filter_options_add(struct filter_options *options, GArray *entries, bool only_places)
{
    enum { PLACES = 2 };
    const GOptionArg list = G_OPTION_ARG_FILENAME_ARRAY;
    const GOptionEntry added[] = {
        {"object", 0, 0, list, &options->objects, "only this object: a name, a glob or NAME#ID", "NAME"},
        {"field", 0, 0, list, &options->fields, "only accesses that overlap this field, or +OFFSET/SIZE", "PATH"},
        {"kind", 0, 0, list, &options->kinds, "only these kinds of event", "KIND[,KIND]"},
        {"changes", 0, 0, G_OPTION_ARG_NONE, &options->changes, "only accesses that change a watched bit", NULL},
        {"freed", 0, 0, G_OPTION_ARG_NONE, &options->freed, "only accesses to a heap block after its free", NULL},
        {"outside", 0, 0, G_OPTION_ARG_NONE, &options->outside, "only writes outside a heap block", NULL},
        {"function", 0, 0, list, &options->functions, "only with this function on the stack", "NAME"},
        {"pid", 0, 0, list, &options->pids, "only this process", "N"},
        {"tid", 0, 0, list, &options->tids, "only this thread", "N"},
        {"from", 0, 0, list, &options->from, "start at this event", "SEQ"},
        {"to", 0, 0, list, &options->to, "end with this event", "SEQ"},
    };
    g_array_append_vals(entries, added, only_places ? PLACES : G_N_ELEMENTS(added));
}

static bool parse_number(const char *option, const char *text, uint64_t least, uint64_t most, uint64_t *number)
{
    if (!g_ascii_string_to_unsigned(text, 10, least, most, number, NULL)) {
        complain("%s takes a whole number from %" G_GUINT64_FORMAT " up, not '%s'", option, least, text);
        return false;
    }
    return true;
}

bool filter_parse_ids(const char *option, char *const *texts, uint32_t **ids)
{
    *ids = texts != NULL ? g_new0(uint32_t, g_strv_length((char **)texts) + 1) : NULL;
    for (size_t i = 0; texts != NULL && texts[i] != NULL; i++) {
        uint64_t id = 0;
        if (!parse_number(option, texts[i], 1, UINT32_MAX, &id)) {
            return false;
        }
        (*ids)[i] = (uint32_t)id;
    }
    return true;
}

/* If --from or --to is repeated, the value that gives the widest range counts. */
static bool parse_end(const char *option, char *const *texts, bool is_upper, uint64_t *end)
{
    for (size_t i = 0; texts != NULL && texts[i] != NULL; i++) {
        uint64_t seq = 0;
        if (!parse_number(option, texts[i], 0, UINT64_MAX, &seq)) {
            return false;
        }
        *end = i == 0 || (seq > *end) == is_upper ? seq : *end;
    }
    return true;
}

static bool parse_kinds(char **lists, uint32_t *kinds)
{
    g_autofree char *joined = lists != NULL ? g_strjoinv(",", lists) : NULL;
    g_auto(GStrv) names = joined != NULL ? g_strsplit(joined, ",", -1) : NULL;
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

bool filter_options_read(struct filter_options *options, struct event_filter *filter)
{
    if (!parse_kinds(options->kinds, &filter->kinds) ||
        !filter_parse_ids("--pid", options->pids, &options->pid_numbers) ||
        !filter_parse_ids("--tid", options->tids, &options->tid_numbers) ||
        !parse_end("--from", options->from, false, &filter->from) ||
        !parse_end("--to", options->to, true, &filter->to)) {
        return false;
    }
    filter->objects = (const char *const *)options->objects;
    filter->fields = (const char *const *)options->fields;
    filter->functions = (const char *const *)options->functions;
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
    char **const lists[] = {options->objects, options->fields, options->kinds, options->functions,
                            options->pids,    options->tids,   options->from,  options->to};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        g_strfreev(lists[i]);
    }
    g_free(options->pid_numbers);
    g_free(options->tid_numbers);
}
