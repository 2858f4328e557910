#include "analysis/mismatches.h"

#include "analysis/grouping.h"
#include "base/text.h"

enum { LISTED_NAMES = 8 };

static void compare_modes(GPtrArray *notes, const struct trace_config *good, const struct trace_config *bad)
{
    static const struct {
        uint32_t options;
        const char *difference;
    } modes[] = {
        {OPTION_WRITES | OPTION_CHANGES, "lacks reads, so reads are not compared"},
        {OPTION_COUNT, "was recorded with --count, so fields are not compared"},
        {OPTION_CHANGES, "was recorded with --changes, so it lacks writes that change nothing"},
        {OPTION_NO_VALUES, "was recorded with --no-values, so it lacks unseen changes"},
        {OPTION_MISUSE, "was recorded with --misuse, so it lacks ordinary accesses to heap blocks"},
        {OPTION_IO, "was recorded with --io, so the other trace has no I/O events"},
        {OPTION_IGNORE, "was recorded with --ignore, so it lacks what the ignored functions did"},
        {OPTION_IN_PLACE, "was recorded with --in-place, so the two heaps are laid out differently"},
        {OPTION_ATTACHED, "was recorded with -p, so it lacks what happened before Ichnaea attached"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(modes); i++) {
        const bool in_good = good->options & modes[i].options;
        if (in_good != ((bad->options & modes[i].options) != 0)) {
            g_ptr_array_add(notes,
                            g_strdup_printf("only the %s trace %s", in_good ? "good" : "bad", modes[i].difference));
        }
    }
    if (good->options & bad->options & OPTION_MISUSE) {
        g_ptr_array_add(notes, g_strdup("each trace was recorded with --misuse, so heap blocks are compared only by "
                                        "their overruns and uses after free; `ichnaea check` lists double frees too"));
    }
    if ((good->options | bad->options) & OPTION_PAUSED) {
        const bool both = good->options & bad->options & OPTION_PAUSED;
        g_ptr_array_add(notes, g_strdup_printf("%s was paused, so it lacks what happened meanwhile",
                                               both                            ? "each trace"
                                               : good->options & OPTION_PAUSED ? "the good trace"
                                                                               : "the bad trace"));
    }
    if (good->depth != bad->depth) {
        g_ptr_array_add(
            notes, g_strdup_printf("the traces have --depth %u and %u, so their source lines and callers may differ",
                                   good->depth, bad->depth));
    }
    if (good->alloc_min != bad->alloc_min || good->alloc_max != bad->alloc_max) {
        g_ptr_array_add(notes, g_strdup("the traces differ in --alloc-size, so they watched different blocks"));
    }
}

static GHashTable *set_of(const char *const *strings)
{
    GHashTable *set = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (; strings != NULL && *strings != NULL; strings++) {
        g_hash_table_add(set, g_strdup(*strings));
    }
    return set;
}

/* The items of `first` that `second` lacks, or NULL. Free it. */
static char *list_difference(GHashTable *first, GHashTable *second)
{
    g_autofree const char **items = group_sorted(first);
    GString *list = g_string_new(NULL);
    unsigned count = 0;
    for (const char **item = items; *item != NULL && count <= LISTED_NAMES; item++) {
        if (!g_hash_table_contains(second, *item)) {
            text_add(list, count != 0 ? ", " : "");
            text_safe(list, count++ < LISTED_NAMES ? *item : "...");
        }
    }
    return g_string_free(list, count == 0);
}

static void note_differences(GPtrArray *notes, GHashTable *const sets[2], const char *verb)
{
    for (size_t run = 0; run < 2; run++) {
        g_autofree char *list = list_difference(sets[run], sets[1 - run]);
        if (list != NULL) {
            g_ptr_array_add(notes, g_strdup_printf("the traces watched different things: only the %s trace %s %s",
                                                   run == 0 ? "good" : "bad", verb, list));
        }
    }
}

/* With the same SPECs, a heap block that only one run has is the program's doing. */
static GHashTable *watched_in(const struct trace *trace, bool same_specs)
{
    GHashTable *set = set_of(NULL);
    const GPtrArray *objects = trace_objects(trace);
    g_autoptr(GHashTable) classes = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < objects->len; i++) {
        const struct object *object = objects->pdata[i];
        const enum class_origin origin = object->class->origin;
        const bool is_fixed = origin == ORIGIN_VARIABLE || origin == ORIGIN_THREAD_LOCAL || origin == ORIGIN_ADDRESS;
        if (!g_hash_table_add(classes, (void *)object->class)) {
            continue;
        }
        if (is_fixed && !same_specs) {
            g_hash_table_add(set, g_strdup_printf("%s (%u bytes)", object->name, object->size));
        } else if (is_fixed || !same_specs || origin == ORIGIN_REGISTERED) {
            g_hash_table_add(set, g_strdup(object->name));
        }
    }
    return set;
}

static void compare_objects(GPtrArray *notes, const struct trace *good, const struct trace *bad)
{
    g_autoptr(GHashTable) good_specs = set_of(trace_summary(good)->specs);
    g_autoptr(GHashTable) bad_specs = set_of(trace_summary(bad)->specs);
    g_autofree char *only_good = list_difference(good_specs, bad_specs);
    g_autofree char *only_bad = list_difference(bad_specs, good_specs);
    g_autoptr(GHashTable) good_objects = watched_in(good, only_good == NULL && only_bad == NULL);
    g_autoptr(GHashTable) bad_objects = watched_in(bad, only_good == NULL && only_bad == NULL);
    note_differences(notes, (GHashTable *[]){good_objects, bad_objects}, "has");
}

/* A trace of release 0.1.0 does not list its requests, but its events show which kinds it had. */
static GHashTable *requests_of(const struct trace *trace, bool by_kind)
{
    static const char *const options[] = {
        [EVENT_PROBE] = "--probe", [EVENT_KERNEL] = "--kernel", [EVENT_CALL] = "--call"};
    const struct trace_summary *summary = trace_summary(trace);
    GHashTable *set = set_of(by_kind ? NULL : summary->requests);
    for (enum event_kind kind = EVENT_PROBE; by_kind && kind <= EVENT_CALL; kind++) {
        if (summary->events_by_kind[kind] != 0) {
            g_hash_table_add(set, g_strdup(options[kind]));
        }
    }
    return set;
}

GPtrArray *mismatches_between(const struct trace *good, const struct trace *bad)
{
    GPtrArray *notes = g_ptr_array_new_with_free_func(g_free);
    compare_modes(notes, &trace_summary(good)->config, &trace_summary(bad)->config);
    compare_objects(notes, good, bad);
    const bool by_kind = trace_summary(good)->from_first_release || trace_summary(bad)->from_first_release;
    g_autoptr(GHashTable) good_requests = requests_of(good, by_kind);
    g_autoptr(GHashTable) bad_requests = requests_of(bad, by_kind);
    note_differences(notes, (GHashTable *[]){good_requests, bad_requests}, "was recorded with");
    return notes;
}
