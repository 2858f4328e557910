#include "analysis/tally.h"

#include "analysis/hashing.h"
#include "base/error.h"
#include "print/passed_value.h"

enum { RECENT_CELLS = 1 << 16, MOST_MARK_LABELS = 1000 };

/* Counts accesses for a cell in half a cache line, without touching the cell. */
struct recent_cell {
    const struct field_set *fields;
    uint64_t origin; /* the stack and the thread */
    uint32_t manner; /* the kind and the system call */
    uint32_t count;
    struct tally_cell *cell;
};

struct counting {
    struct tally *tally;
    unsigned mark_cells;
    struct recent_cell recent[RECENT_CELLS];
};

static inline unsigned cell_hash(const void *key)
{
    const struct tally_cell *cell = key;
    return hash_pair((uintptr_t)cell->stack + ((uintptr_t)cell->thread << 20),
                     (uintptr_t)cell->fields + (uintptr_t)cell->name + cell->kind);
}

static inline int cell_equal(const void *first, const void *second)
{
    const struct tally_cell *a = first;
    const struct tally_cell *b = second;
    return a->stack == b->stack && a->thread == b->thread && a->fields == b->fields && a->name == b->name &&
           g_strcmp0(a->failure, b->failure) == 0 && a->kind == b->kind && a->via == b->via;
}

static struct tally_cell *intern_cell(struct tally *tally, const struct tally_cell *key)
{
    struct tally_cell *cell = g_hash_table_lookup(tally->cell_set, key);
    if (cell == NULL) {
        cell = g_memdup2(key, sizeof *key);
        g_hash_table_add(tally->cell_set, cell);
        g_ptr_array_add(tally->cells, cell);
    }
    return cell;
}

static void settle(struct recent_cell *recent)
{
    if (recent->cell != NULL) {
        recent->cell->count += recent->count;
    }
    recent->count = 0;
}

static struct tally_cell *cell_of_access(struct tally *tally, const struct event *access,
                                         const struct field_set *fields)
{
    return intern_cell(tally, &(struct tally_cell){.kind = access->kind,
                                                   .via = access->via,
                                                   .stack = access->stack,
                                                   .thread = access->thread,
                                                   .fields = fields,
                                                   .class = access->object->class,
                                                   .first_seq = access->seq});
}

static void count_access(struct counting *counting, const struct event *access, const struct field_set *fields)
{
    const uint64_t origin = pack_pair(access->stack->index, access->thread->index);
    const uint32_t manner = (uint32_t)access->via << 16 | access->kind;
    struct recent_cell *pair =
        &counting->recent[hash_pair(origin, (uintptr_t)fields + manner) % (RECENT_CELLS / 2) * 2];
    for (struct recent_cell *recent = pair; recent != pair + 2; recent++) {
        if (recent->fields == fields && recent->origin == origin && recent->manner == manner) {
            if (++recent->count == UINT32_MAX) {
                settle(recent);
            }
            return;
        }
    }
    settle(&pair[1]);
    pair[1] = pair[0];
    pair[0] = (struct recent_cell){fields, origin, manner, 1, cell_of_access(counting->tally, access, fields)};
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
    /* A program may number its marks, and memory must not follow the events. */
    const bool lumped = event->kind == EVENT_MARK && counting->mark_cells >= MOST_MARK_LABELS;
    struct tally_cell *cell = intern_cell(
        counting->tally,
        &(struct tally_cell){.kind = event->kind,
                             .via = ACCESS_VIA_CPU,
                             .stack = event->stack,
                             .thread = event->thread,
                             .name = g_string_chunk_insert_const(strings, lumped ? "(later marks)" : detail->name),
                             .failure = failure_of(event),
                             .first_seq = event->seq});
    if (cell->count++ == 0) {
        cell->path = detail->path == NULL ? NULL : g_string_chunk_insert_const(strings, detail->path);
        counting->mark_cells += event->kind == EVENT_MARK;
    }
    cell->total_ns += detail->duration_ns;
    cell->longest_ns = MAX(cell->longest_ns, detail->duration_ns);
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
        if (event_is_access(event)) {
            const struct field_set *fields = field_map_lookup(tally->field_map, event);
            count_access(counting, event, fields);
            if (with_races) {
                races_add(tally->races, event, fields);
            }
        } else if (event->detail != NULL) {
            count_other(counting, event);
        }
    }
    event_reader_destroy(reader);
    for (size_t i = 0; i < RECENT_CELLS; i++) {
        settle(&counting->recent[i]);
    }
    g_free(counting);
}

static void find_races(struct tally *tally, const struct event_filter *filter)
{
    const struct event_filter wide = {
        .objects = filter->objects, .fields = filter->fields, .from = filter->from, .to = filter->to};
    struct event_reader *reader = event_reader_create(tally->trace, &wide);
    for (const struct event *event = event_reader_next(reader); event != NULL; event = event_reader_next(reader)) {
        if (event_is_access(event)) {
            races_add(tally->races, event, field_map_lookup(tally->field_map, event));
        }
    }
    event_reader_destroy(reader);
}

static void add_counts(struct tally *tally, const struct event_filter *filter)
{
    const GPtrArray *counts = trace_counts(tally->trace);
    for (unsigned i = 0; i < counts->len; i++) {
        struct access_count count;
        if (!event_filter_count(filter, counts->pdata[i], &count)) {
            continue;
        }
        struct tally_cell key = {.via = count.via,
                                 .stack = count.stack,
                                 .fields = field_map_whole(tally->field_map, count.object),
                                 .class = count.object->class};
        for (key.kind = EVENT_READ; key.kind <= EVENT_UPDATE; key.kind++) {
            if (access_count_of(&count, key.kind) > 0) {
                intern_cell(tally, &key)->count += access_count_of(&count, key.kind);
            }
        }
    }
}

struct tally *tally_create(struct trace *trace, const struct event_filter *filter)
{
    static const struct event_filter everything = {0};
    filter = filter != NULL ? filter : &everything;
    struct tally *tally = g_new(struct tally, 1);
    *tally = (struct tally){
        .trace = trace,
        .cells = g_ptr_array_new_with_free_func(g_free),
        .races = races_create(),
        .field_map = field_map_create(),
        .cell_set = g_hash_table_new(cell_hash, cell_equal),
        .strings = g_string_chunk_new(4096),
    };
    const bool threaded = trace_threads(trace)->len > 1;
    const bool hides_steps = filter->functions != NULL || filter->kinds != 0 || filter->changes || filter->freed ||
                             filter->pids != NULL || filter->tids != NULL;
    count_events(tally, filter, threaded && !hides_steps);
    if (threaded && hides_steps) {
        find_races(tally, filter);
    }
    add_counts(tally, filter);
    return tally;
}

void tally_destroy(struct tally *tally)
{
    g_hash_table_unref(tally->cell_set);
    g_ptr_array_unref(tally->cells);
    races_destroy(tally->races);
    field_map_destroy(tally->field_map);
    g_string_chunk_free(tally->strings);
    g_free(tally);
}

bool tally_check_filter(const struct trace *trace, const struct event_filter *filter, GError **error)
{
    const bool needs_events = filter->fields != NULL || filter->changes || filter->freed || filter->pids != NULL ||
                              filter->tids != NULL || filter->from != 0 || filter->to != 0;
    return !needs_events || !trace_only_counts(trace) ||
           fail_with(error, "this trace was recorded with --count, so only --object, --kind and --function can "
                            "narrow it; record again without --count");
}
