#include "analysis/races/races.h"

#include "analysis/hashing.h"
#include "analysis/races/byte_history.h"
#include "analysis/races/late_locks.h"
#include "analysis/races/lost_updates.h"
#include "trace/model/tables.h"

struct thread_notes {
    struct string_scan scan;
    int32_t call_epoch; /* before the releases of its latest system call; 0 once it has done anything else */
    bool call_has_read;
};

struct races {
    struct race_results results;
    struct field_map *fields;
    struct event_reader *selector;
    bool selects_all;
    uint64_t last_seq; /* that is selected, or 0 for no limit */
    uint64_t gapless_from_ns;
    uint64_t gapless_until_ns;
    struct shared_fields *shared;
    struct stale_stores *stale;
    struct race_table *table;
    GPtrArray *lost_updates;

    /* These are NULL without --locks and --stall. */
    struct byte_history *history;
    struct thread_notes *threads;
    GHashTable *lock_words; /* the class and offset of each MARK_SWAPPED */
    struct stalls *stalls;
    struct order *order;
    GArray *found_seqs;
};

static bool is_damaged(const struct trace_summary *summary)
{
    return g_strv_contains(summary->warnings, DAMAGE_SENTENCE) || g_strv_contains(summary->warnings, CHECKSUM_SENTENCE);
}

struct races *races_create(struct trace *trace, struct field_map *fields, const struct event_filter *filter)
{
    const struct trace_summary *summary = trace_summary(trace);
    const struct event_filter wide = {
        .objects = filter->objects, .fields = filter->fields, .from = filter->from, .to = filter->to};
    struct races *races = g_new0(struct races, 1);
    races->results.trace = trace;
    races->results.traits = traits_create(trace);
    races->results.origins = origins_create(trace);
    races->fields = fields;
    races->selector = event_reader_create(trace, &wide);
    races->selects_all = wide.objects == NULL && wide.fields == NULL && wide.from == 0 && wide.to == 0;
    races->last_seq = wide.to;
    races->gapless_from_ns = summary->gapless_from_ns;
    races->gapless_until_ns = is_damaged(summary) ? 0 : summary->gapless_until_ns;
    races->shared = shared_fields_create();
    races->stale = stale_stores_create(races->results.traits);
    races->table = race_table_create(fields, races->results.traits, races->selector);
    if (summary->config.options & (OPTION_LOCKS | OPTION_STALL)) {
        races->history = byte_history_create(trace, races->table);
        races->threads = g_new0(struct thread_notes, trace_threads(trace)->len);
        races->lock_words = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
        races->stalls = stalls_create(trace, races->table);
    }
    if (summary->config.options & OPTION_LOCKS) {
        races->results.order = races->order = order_create(trace);
        races->found_seqs = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    }
    return races;
}

void races_destroy(struct races *races)
{
    if (races->order != NULL) {
        order_destroy(races->order);
        g_array_unref(races->found_seqs);
    }
    if (races->history != NULL) {
        byte_history_destroy(races->history);
        g_free(races->threads);
        g_hash_table_unref(races->lock_words);
        stalls_destroy(races->stalls);
    }
    g_clear_pointer(&races->results.races, g_ptr_array_unref);
    g_clear_pointer(&races->results.lost_updates, g_ptr_array_unref);
    g_clear_pointer(&races->lost_updates, g_ptr_array_unref);
    race_table_destroy(races->table);
    stale_stores_destroy(races->stale);
    shared_fields_destroy(races->shared);
    event_reader_destroy(races->selector);
    origins_destroy(races->results.origins);
    traits_destroy(races->results.traits);
    g_free(races);
}

/* All that can order two events lies between them, so only a gap there matters. */
static bool is_gapless(const struct races *races, const struct event *event)
{
    return event->time_ns >= races->gapless_from_ns && event->time_ns < races->gapless_until_ns;
}

/* Returns the marks that the access's bytes have now. */
static unsigned mark_bytes(struct races *races, const struct event *access, unsigned traits)
{
    if (access->flags & EVENT_FREED) {
        return 0;
    }
    if (traits & TRAIT_INTERNAL) {
        byte_history_mark_lock(races->history, access);
    } else if (access->flags & EVENT_ATOMIC &&
               byte_history_mark(races->history, access, MARK_LOCKED | (traits & TRAIT_SWAPS ? MARK_SWAPPED : 0)) &&
               traits & TRAIT_SWAPS) {
        const uint64_t word = id_pair(access->object->class->index, access->offset);
        g_hash_table_add(races->lock_words, g_memdup2(&word, sizeof word));
    }
    return byte_history_marks(races->history, access);
}

/* The kernel reads what `write` sends before the other end can have it, though the release is logged first. */
static struct moment moment_of(struct thread_notes *notes, const struct actor *actor, const struct event *access)
{
    notes->call_has_read = notes->call_epoch != 0 && access->via != ACCESS_VIA_CPU && access->kind == EVENT_READ;
    notes->call_epoch = notes->call_has_read ? notes->call_epoch : 0;
    return (struct moment){actor->now.slot, notes->call_has_read ? notes->call_epoch : actor->now.epoch};
}

/* An atomic access gives order even if it is not selected. */
static void check_access(struct races *races, const struct event *access, bool is_selected)
{
    const unsigned traits = traits_of(races->results.traits, access);
    const unsigned marks = mark_bytes(races, access, traits);
    if (traits & TRAIT_INTERNAL) {
        return;
    }
    struct thread_notes *notes = &races->threads[access->thread->index];
    const struct byte_range bytes =
        traits & TRAIT_SEARCHES ? meant_bytes(&notes->scan, access) : (struct byte_range){access->offset, access->size};
    is_selected &= bytes.size != 0;
    stalls_add(races->stalls, access, is_selected ? bytes : (struct byte_range){0}, traits, marks);
    races->results.has_go |= access->goroutine != 0;
    if (races->order == NULL || access->goroutine != 0) {
        return;
    }
    struct actor *actor = order_actor(races->order, access->thread);
    const bool is_atomic = counts_as_atomic(traits, marks);
    const bool orders = is_atomic && !(traits & TRAIT_RELAXED);
    if (orders && access->kind != EVENT_WRITE) {
        order_acquire(races->order, actor, access);
    }
    const struct moment moment = moment_of(notes, actor, access);
    if (is_selected && is_gapless(races, access)) {
        actor->access_epoch = actor->now.epoch;
        byte_history_add(races->history, access, bytes, traits | (is_atomic ? TRAIT_ATOMIC : 0), actor, moment);
    }
    if (orders && access->kind != EVENT_READ) {
        order_release(races->order, actor, access);
    }
}

static void add_access(struct races *races, const struct event *access, const struct field_set *fields)
{
    const bool is_selected = races->selects_all || event_reader_selects(races->selector, access);
    if (is_selected) {
        races->results.accesses++;
        if (access->kind != EVENT_READ) {
            fields = fields != NULL ? fields : field_map_lookup(races->fields, access);
            shared_fields_add(races->shared, access, fields);
        }
        const bool is_whole = is_gapless(races, access);
        races->results.beside_gaps += !is_whole;
        if (is_whole || access->loaded != NULL) {
            stale_stores_add(races->stale, access, fields,
                             races->order != NULL ? order_actor(races->order, access->thread) : NULL);
        }
    }
    /* The time of a late or inferred access is not when it was made. */
    if (races->history != NULL && !(access->flags & (EVENT_LATE | EVENT_INFERRED | EVENT_OUTSIDE)) &&
        !(access->flags & EVENT_FREED && object_has_only_misuse(races->results.trace, access->object))) {
        check_access(races, access, is_selected);
    }
}

static void add_unwatch(struct races *races, const struct event *unwatch)
{
    const bool frees = (unwatch->flags & (EVENT_FREED | EVENT_LATE | EVENT_AGAIN)) == EVENT_FREED;
    struct actor *actor = NULL;
    if (frees) {
        stalls_add(races->stalls, unwatch, (struct byte_range){0, unwatch->object->size}, TRAITS_OF_FREE, 0);
    }
    if (frees && races->order != NULL && is_gapless(races, unwatch)) {
        actor = order_actor(races->order, unwatch->thread);
        actor->access_epoch = actor->now.epoch;
    }
    byte_history_end(races->history, unwatch, actor);
}

static void add_sync(struct races *races, const struct event *event)
{
    const struct sync *sync = event->sync;
    if (sync->operation == SYNC_STALL) {
        /* In a damaged trace, the next held access may be another stall's. */
        if (races->gapless_until_ns != 0) {
            stalls_begin(races->stalls, event);
        }
        return;
    }
    if (sync->operation == SYNC_CREATE || sync->operation == SYNC_START) {
        origins_add(races->results.origins, event);
    }
    if (races->order == NULL) {
        return;
    }
    struct thread_notes *notes = &races->threads[event->thread->index];
    if (sync->operation != SYNC_RELEASE || primitive_is_in_memory(sync->primitive)) {
        notes->call_epoch = 0;
    } else if (notes->call_epoch == 0 || notes->call_has_read) {
        notes->call_epoch = order_actor(races->order, event->thread)->now.epoch;
        notes->call_has_read = false;
    }
    if (sync->operation == SYNC_RESUME) {
        byte_history_restart(races->history, event->seq);
    } else if (sync->operation == SYNC_FOUND) {
        g_array_append_val(races->found_seqs, event->seq);
        races->results.last_found_seq = event->seq;
    } else if (sync->operation == SYNC_LOST && races->results.first_lost_seq == 0) {
        races->results.first_lost_seq = event->seq;
    } else if (sync->operation == SYNC_JOIN && sync->primitive == PRIMITIVE_PROCESS) {
        byte_history_end_process(races->history, (uint32_t)sync->address);
    }
    order_add(races->order, event);
}

void races_add(struct races *races, const struct event *event, const struct field_set *fields)
{
    if (event->kind <= EVENT_UPDATE) {
        add_access(races, event, fields);
    } else if (races->history != NULL && event->kind == EVENT_SYNC) {
        add_sync(races, event);
    } else if (races->history != NULL && event->kind == EVENT_UNWATCH) {
        add_unwatch(races, event);
    }
}

bool races_can_share_pass(const struct trace *trace, const struct event_filter *filter)
{
    if (trace_summary(trace)->config.options & (OPTION_LOCKS | OPTION_STALL)) {
        return filter->objects == NULL && !event_filter_narrows_objects(filter);
    }
    return filter->functions == NULL && filter->lines == NULL && filter->kinds == 0 && !filter->changes &&
           !filter->freed && !filter->outside && filter->pids == NULL && filter->tids == NULL;
}

void races_read_trace(struct races *races)
{
    struct event_reader *reader =
        event_reader_create(races->results.trace, &(struct event_filter){.to = races->last_seq});
    for (const struct event *event = event_reader_next(reader); event != NULL; event = event_reader_next(reader)) {
        races_add(races, event, NULL);
    }
    event_reader_destroy(reader);
}

/* The moves may have come before any locked instruction showed what the word is. */
static bool is_on_lock_word(const struct races *races, const struct race *race)
{
    const uint64_t word = id_pair(race->object->class->index, race->offset);
    return race->evidence != EVIDENCE_LOST_UPDATE && race->first.traits & race->second.traits & TRAIT_WORD &&
           g_hash_table_contains(races->lock_words, &word);
}

static int compare_grades(const void *first, const void *second)
{
    return race_has_collided(*(struct race *const *)second) - race_has_collided(*(struct race *const *)first);
}

const struct race_results *races_finish(struct races *races)
{
    struct race_results *results = &races->results;
    races->lost_updates = lost_updates_judge(results->trace, stale_stores_finish(races->stale), results->traits);
    for (guint i = 0; i < races->lost_updates->len; i++) {
        const struct lost_update *update = races->lost_updates->pdata[i];
        if (update->doubt == NULL) {
            race_table_add_lost(races->table, update);
        }
    }
    results->lost_updates = lost_updates_by_store(races->lost_updates);
    results->shared_fields = shared_fields_list(races->shared);
    results->stalls = races->stalls != NULL ? stalls_counts(races->stalls) : (struct stall_counts){0};
    results->races = g_ptr_array_new();
    const GPtrArray *found = race_table_list(races->table);
    for (guint i = 0; i < found->len; i++) {
        struct race *race = found->pdata[i];
        if (!is_on_lock_word(races, race)) {
            g_ptr_array_add(results->races, race);
        }
    }
    if (results->last_found_seq != 0) {
        results->explained =
            late_locks_explain(results->races, races->found_seqs, results->trace, races->fields, results->traits);
    }
    g_ptr_array_sort(results->races, compare_grades);
    return results;
}
