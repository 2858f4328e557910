#include "analysis/tally.h"

#include "analysis/hashing.h"
#include "base/error.h"
#include "print/passed_value.h"

enum { RECENT_ENTRIES = 1 << 16, MOST_MARK_LABELS = 1000 };

/* A cache slot of half a cache line, which counts an entry's accesses without touching the entry. */
struct recent_entry {
    const struct field_set *fields;
    uint64_t origin;       /* the stack and the thread */
    uint32_t kind_and_via; /* via << 16 | kind */
    uint32_t count;
    struct tally_entry *entry;
};

struct counting {
    struct tally *tally;
    unsigned mark_entries;
    struct recent_entry recent[RECENT_ENTRIES];
};

static inline unsigned entry_hash(const void *key)
{
    const struct tally_entry *entry = key;
    return hash_pair((uintptr_t)entry->stack + ((uintptr_t)entry->thread << 20),
                     (uintptr_t)entry->fields + (uintptr_t)entry->name + entry->kind);
}

static inline int entry_equal(const void *first, const void *second)
{
    const struct tally_entry *a = first;
    const struct tally_entry *b = second;
    return a->stack == b->stack && a->thread == b->thread && a->fields == b->fields && a->name == b->name &&
           g_strcmp0(a->failure, b->failure) == 0 && a->kind == b->kind && a->via == b->via;
}

static struct tally_entry *intern_entry(struct tally *tally, const struct tally_entry *key)
{
    struct tally_entry *entry = g_hash_table_lookup(tally->entry_set, key);
    if (entry == NULL) {
        entry = g_memdup2(key, sizeof *key);
        g_hash_table_add(tally->entry_set, entry);
        g_ptr_array_add(tally->entries, entry);
    }
    return entry;
}

static void flush_count(struct recent_entry *recent)
{
    if (recent->entry != NULL) {
        recent->entry->count += recent->count;
    }
    recent->count = 0;
}

static struct tally_entry *entry_of_access(struct tally *tally, const struct event *access,
                                           const struct field_set *fields)
{
    return intern_entry(tally, &(struct tally_entry){.kind = access->kind,
                                                     .via = access->via,
                                                     .stack = access->stack,
                                                     .thread = access->thread,
                                                     .fields = fields,
                                                     .class = access->object->class,
                                                     .first_seq = access->seq});
}

static void count_access(struct counting *counting, const struct event *access, const struct field_set *fields)
{
    const uint64_t origin = id_pair(access->stack->index, access->thread->index);
    const uint32_t kind_and_via = (uint32_t)access->via << 16 | access->kind;
    struct recent_entry *pair =
        &counting->recent[hash_pair(origin, (uintptr_t)fields + kind_and_via) % (RECENT_ENTRIES / 2) * 2];
    for (struct recent_entry *recent = pair; recent != pair + 2; recent++) {
        if (recent->fields == fields && recent->origin == origin && recent->kind_and_via == kind_and_via) {
            if (++recent->count == UINT32_MAX) {
                flush_count(recent);
            }
            return;
        }
    }
    flush_count(&pair[1]);
    pair[1] = pair[0];
    pair[0] = (struct recent_entry){fields, origin, kind_and_via, 1, entry_of_access(counting->tally, access, fields)};
}

/* The results by which functions usually report failure. */
static const char *failure_of_return(const struct event *event)
{
    const struct point *point = event->detail->point;
    const int64_t result = event->detail->result;
    if (event->flags & EVENT_UNWOUND) {
        return "unwound";
    }
    if (point == NULL || point->result == NULL) {
        const bool may_have_result = point == NULL || !point->has_prototype;
        return may_have_result && (result == -1 || result == UINT32_MAX) ? "negative" : NULL;
    }
    struct passed_value value;
    if (!event_result(event, &value) || value.words == NULL) {
        return NULL;
    }
    const enum type_kind kind = point->result->kind;
    if (result == 0 && (kind == TYPE_POINTER || kind == TYPE_BOOL)) {
        return kind == TYPE_POINTER ? "NULL" : "false";
    }
    return result < 0 && (kind == TYPE_SIGNED || kind == TYPE_ENUM || kind == TYPE_POINTER) ? "negative" : NULL;
}

static const char *failure_of(const struct event *event)
{
    enum { LARGEST_ERRNO = 4095 };
    const int64_t result = event->detail->result;
    if (event->kind == EVENT_SYSCALL && result < 0 && result >= -LARGEST_ERRNO) {
        const char *name = strerrorname_np((int)-result);
        return name != NULL ? name : "an unknown error";
    }
    return event->kind == EVENT_RETURN ? failure_of_return(event) : NULL;
}

static void count_other(struct counting *counting, const struct event *event)
{
    GStringChunk *strings = counting->tally->strings;
    const struct event_detail *detail = event->detail;
    /* A program may give each mark its own label, so labels are capped to keep memory from growing with the events. */
    const bool lumped = event->kind == EVENT_MARK && counting->mark_entries >= MOST_MARK_LABELS;
    struct tally_entry *entry = intern_entry(
        counting->tally,
        &(struct tally_entry){.kind = event->kind,
                              .via = ACCESS_VIA_CPU,
                              .stack = event->stack,
                              .thread = event->thread,
                              .name = g_string_chunk_insert_const(strings, lumped ? "(later marks)" : detail->name),
                              .failure = failure_of(event),
                              .first_seq = event->seq});
    if (entry->count++ == 0) {
        entry->path = detail->path == NULL ? NULL : g_string_chunk_insert_const(strings, detail->path);
        counting->mark_entries += event->kind == EVENT_MARK;
    }
    entry->total_ns += detail->duration_ns;
    entry->longest_ns = MAX(entry->longest_ns, detail->duration_ns);
}

static void count_events(struct tally *tally, const struct event_filter *filter, bool with_races)
{
    struct counting *counting = g_new0(struct counting, 1);
    counting->tally = tally;
    struct event_reader *reader = event_reader_create(tally->trace, filter);
    for (const struct event *event = event_reader_next(reader); event != NULL; event = event_reader_next(reader)) {
        tally->last = (struct tally_moment){event->seq, event->time_ns};
        if (tally->events++ == 0) {
            tally->first = tally->last;
        }
        const struct field_set *fields = event_is_access(event) ? field_map_lookup(tally->field_map, event) : NULL;
        if (fields != NULL) {
            count_access(counting, event, fields);
        } else if (event->detail != NULL && (event->kind != EVENT_SYNC || filter->kinds != 0)) {
            /* Synchronisation differs from run to run and would swamp the rest, so it must be asked for by kind. */
            count_other(counting, event);
        }
        if (with_races) {
            races_add(tally->analysis, event, fields);
        }
    }
    event_reader_destroy(reader);
    for (size_t i = 0; i < RECENT_ENTRIES; i++) {
        flush_count(&counting->recent[i]);
    }
    g_free(counting);
}

static void add_counts(struct tally *tally, const struct event_filter *filter)
{
    const GPtrArray *counts = trace_counts(tally->trace);
    for (unsigned i = 0; i < counts->len; i++) {
        struct access_count count;
        if (!event_filter_count(filter, counts->pdata[i], &count)) {
            continue;
        }
        struct tally_entry key = {.via = count.via,
                                  .stack = count.stack,
                                  .fields = field_map_whole(tally->field_map, count.object),
                                  .class = count.object->class};
        for (key.kind = EVENT_READ; key.kind <= EVENT_UPDATE; key.kind++) {
            if (access_count_of(&count, key.kind) > 0) {
                intern_entry(tally, &key)->count += access_count_of(&count, key.kind);
            }
        }
    }
}

struct tally *tally_create(struct trace *trace, const struct event_filter *filter, enum field_view view)
{
    static const struct event_filter everything = {0};
    filter = filter != NULL ? filter : &everything;
    struct tally *tally = g_new(struct tally, 1);
    *tally = (struct tally){
        .trace = trace,
        .entries = g_ptr_array_new_with_free_func(g_free),
        .field_map = field_map_create(trace, view),
        .entry_set = g_hash_table_new(entry_hash, entry_equal),
        .strings = g_string_chunk_new(4096),
    };
    const bool threaded = trace_threads(trace)->len > 1;
    tally->analysis = races_create(trace, tally->field_map, filter);
    const bool in_one_pass = races_can_share_pass(trace, filter);
    count_events(tally, filter, threaded && in_one_pass);
    if (threaded && !in_one_pass) {
        races_read_trace(tally->analysis);
    }
    tally->races = races_finish(tally->analysis);
    add_counts(tally, filter);
    return tally;
}

void tally_destroy(struct tally *tally)
{
    g_hash_table_unref(tally->entry_set);
    g_ptr_array_unref(tally->entries);
    races_destroy(tally->analysis);
    field_map_destroy(tally->field_map);
    g_string_chunk_free(tally->strings);
    g_free(tally);
}

bool tally_check_filter(const struct trace *trace, const struct event_filter *filter, GError **error)
{
    const bool needs_events = filter->fields != NULL || filter->changes || filter->freed || filter->outside ||
                              filter->pids != NULL || filter->tids != NULL || filter->from != 0 || filter->to != 0;
    return !needs_events || !trace_only_counts(trace) ||
           fail_with(error, "this trace was recorded with --count, so only --object, --kind, --function and --line can "
                            "narrow it; record again without --count");
}
