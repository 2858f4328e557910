#include "base/packing.h"
#include "base/progress.h"
#include "trace/replay/pending_writes.h"
#include "trace/replay/pins.h"
#include "trace/replay/replay_state.h"
#include "trace/replay/sources.h"

struct replay *replay_create(struct trace *trace, const struct byte_source *source, enum replay_mode mode,
                             event_sink *sink, void *context)
{
    struct replay *replay = g_new0(struct replay, 1);
    replay->trace = trace;
    replay->sink = sink;
    replay->sink_context = context;
    raw_file_init(&replay->file, source);
    replay->mode = mode;
    replay->keeps_contents = (replay->file.header.config.options & (OPTION_NO_VALUES | OPTION_COUNT)) == 0;
    replay->check_until = replay->keeps_contents ? UINT64_MAX : 0;
    replay->merge.damaged_from = UINT64_MAX;
    replay->file.following = mode == REPLAY_FOLLOW || mode == REPLAY_ONGOING;
    if (mode != REPLAY_ONGOING) {
        pins_take_from(&replay->file, mode == REPLAY_FOLLOW ? 1 : PIN_CHECKPOINTS);
    }
    replay->file.running = replay->file.following || raw_file_has_writers(&replay->file);
    catalog_init(&replay->catalog, trace, mode != REPLAY_ISOLATED);
    replay->pointers.modules = &replay->catalog.modules;
    replay->active_objects = g_ptr_array_new();
    replay->lock_names = lock_names_create(&replay->catalog, &replay->pointers);
    replay->lock_holders = g_ptr_array_new();
    replay->goroutines = g_array_new(FALSE, TRUE, sizeof(uint64_t));
    replay->scratch = g_string_new(NULL);
    replay->fields = g_array_new(FALSE, FALSE, sizeof(struct kernel_field));
    trace->summary.config = replay->file.header.config;
    trace->summary.started_realtime_ns = replay->file.header.started_realtime_ns;
    trace->summary.running = replay->file.running;
    return replay;
}

void replay_destroy(struct replay *replay)
{
    pending_writes_deinit(replay);
    g_queue_clear_full(&replay->lookahead, g_free);
    g_free(replay->record_copy);
    id_map_deinit(&replay->held_signals, g_free);
    g_array_unref(replay->fields);
    g_array_unref(replay->goroutines);
    g_string_free(replay->scratch, TRUE);
    id_map_deinit(&replay->objects, NULL);
    g_ptr_array_unref(replay->active_objects);
    replay_forget_locks(replay);
    lock_names_destroy(replay->lock_names);
    pointer_names_deinit(&replay->pointers);
    shadows_deinit(&replay->shadows);
    catalog_deinit(&replay->catalog);
    merge_deinit(&replay->merge);
    trace_clock_deinit(&replay->clock);
    raw_file_deinit(&replay->file);
    g_free(replay);
}

void replay_use_plain_sink(struct replay *replay, plain_sink *sink)
{
    replay->plain_sink = sink;
}

bool replay_has_writers(const struct replay *replay)
{
    return replay->file.running;
}

void replay_note_pointer(struct replay *replay, uint64_t value)
{
    pointer_names_note(&replay->pointers,
                       &(struct pointer_use){replay->record.space, replay->record.ticks, replay->seq}, value);
}

static void note_pointers(struct replay *replay, const struct event *event)
{
    enum { MOST_BYTES = 1 << 20 };
    const uint32_t first = event->kept == sizeof(uint64_t) ? 0 : -event->offset % sizeof(uint64_t);
    for (size_t at = first; at + sizeof(uint64_t) <= MIN(event->kept, MOST_BYTES); at += sizeof(uint64_t)) {
        replay_note_pointer(replay, load_small(event->after + at, sizeof(uint64_t)));
        if (event->before != NULL && event->before != event->after) {
            replay_note_pointer(replay, load_small(event->before + at, sizeof(uint64_t)));
        }
    }
}

void replay_emit(struct replay *replay, struct event *event)
{
    const uint64_t time_ns = trace_clock_ns(&replay->clock, replay->record.ticks);
    event->time_ns = replay->time_ns = MAX(replay->time_ns, time_ns);
    if (event->kind != EVENT_CONTENTS) {
        replay->seq++;
        replay->trace->summary.events_by_kind[event->kind]++;
    }
    event->seq = replay->seq;
    if (replay->lock_holders->len != 0 && event->kind <= EVENT_UPDATE) {
        event->locks = replay_locks_at(replay, event);
    }
    /* The thread has not logged a kernel event, and so has not said which goroutine it was running. */
    event->goroutine = event->kind != EVENT_KERNEL ? replay_goroutine(replay, event->thread) : 0;
    if (event->kept >= sizeof(uint64_t) && event->object->class->type != NULL &&
        event->object->class->type->has_pointers) {
        note_pointers(replay, event);
    }
    replay->sink(replay->sink_context, event);
}

void replay_emit_contents(struct replay *replay, const struct observed_bytes *contents)
{
    replay_emit(replay, &(struct event){.kind = EVENT_CONTENTS,
                                        .via = ACCESS_VIA_CPU,
                                        .thread = replay->thread,
                                        .stack = trace_empty_stack(replay->trace),
                                        .object = &contents->tracked->object,
                                        .offset = contents->offset,
                                        .size = contents->size,
                                        .kept = contents->bytes != NULL ? contents->size : 0,
                                        .after = contents->size != 0 ? contents->bytes : NULL});
}

/* In a ring, accesses may come before anything describes their object. */
struct tracked_object *replay_object(struct replay *replay, uint32_t id)
{
    struct tracked_object *tracked = id_map_get(&replay->objects, id);
    if (tracked == NULL) {
        tracked = trace_add_indexed(replay->trace, replay->trace->objects, sizeof *tracked);
        tracked->object.id = id;
        tracked->object.class = classes_get(replay->catalog.classes, 0, NULL);
        tracked->object.name = tracked->object.class->name;
        tracked->object.space = replay->record.space;
        id_map_put(&replay->objects, id, tracked);
    }
    if (!tracked->is_active) {
        tracked->is_active = true;
        g_ptr_array_add(replay->active_objects, tracked);
    }
    return tracked;
}

void replay_mark_unverified(struct replay *replay, enum unverified_reason reason, const struct tracked_object *tracked)
{
    struct unverified_objects *affected = &replay->unverified[reason];
    affected->others |= affected->first != NULL && affected->first != &tracked->object;
    if (affected->first == NULL) {
        affected->first = &tracked->object;
    }
}

const void *replay_record(struct replay *replay, size_t size)
{
    if (replay->record.size >= size) {
        return replay->record.timed;
    }
    replay->file.damaged = true;
    replay->check_until = MIN(replay->check_until, replay->record.ticks);
    return NULL;
}

struct lookahead_record *lookahead_record_create(const struct raw_record *record)
{
    struct lookahead_record *lookahead = g_malloc(sizeof *lookahead + record->size);
    lookahead->record = *record;
    lookahead->record.timed = memcpy(lookahead->bytes, record->timed, record->size);
    lookahead->emitted = false;
    return lookahead;
}

static void replay_fork(struct replay *replay)
{
    const struct fork_record *fork = replay_record(replay, sizeof *fork);
    if (fork == NULL) {
        return;
    }
    /* A failed fork has no process record. In a trace that is still being written, the record may be yet to come. */
    const bool has_process = id_map_get(&replay->catalog.meta.processes_by_space, fork->child_space) != NULL;
    if (fork->failed) {
        shadows_drop_space(&replay->shadows, fork->child_space);
    } else if (has_process || replay->file.following) {
        shadows_fork(&replay->shadows, replay->record.space, fork->child_space);
        pending_writes_fork(replay, fork->child_space);
        trace_add_fork(replay->trace, fork->child_space, replay->record.space, replay->seq);
    }
}

void replay_note_goroutine(struct replay *replay, const struct thread *thread, const struct raw_record *record)
{
    const struct goroutine_record *change = (const void *)record->timed;
    if (RECORD_TYPE(record->timed->head) == RECORD_GOROUTINE && record->size >= sizeof *change) {
        g_array_set_size(replay->goroutines, MAX(replay->goroutines->len, thread->index + 1));
        g_array_index(replay->goroutines, uint64_t, thread->index) = change->id + 1;
    }
}

static bool take_record(struct replay *replay)
{
    if (replay->record_copy != NULL) {
        g_clear_pointer(&replay->record_copy, g_free);
    }
    if (replay->lookahead.length != 0) {
        replay->record_copy = g_queue_pop_head(&replay->lookahead);
        replay->record = replay->record_copy->record;
        replay->lookahead_bytes -= replay->record.size;
        return true;
    }
    if (!merge_next(&replay->merge, &replay->record)) {
        return false;
    }
    /* Looking ahead for the end of a pending write reuses the merge's buffers, so the record is copied. */
    if (replay->pending_write_count != 0) {
        replay->record_copy = lookahead_record_create(&replay->record);
        replay->record = replay->record_copy->record;
    }
    return true;
}

static void dispatch_record(struct replay *replay, uint32_t type)
{
    switch (type) {
    case RECORD_OBJECT:
        replay_object_step(replay);
        break;
    case RECORD_BLOCK:
        replay_block(replay);
        break;
    case RECORD_PENDING_WRITE:
        pending_writes_add(replay);
        break;
    case RECORD_PENDING_WRITES_END:
        pending_writes_end(replay);
        break;
    case RECORD_SYNC:
        replay_sync(replay);
        break;
    case RECORD_HELD_LOCKS:
        replay_held_locks(replay);
        break;
    case RECORD_FORK:
        replay_fork(replay);
        break;
    case RECORD_GOROUTINE:
        replay_note_goroutine(replay, replay->thread, &replay->record);
        break;
    default:
        replay_detail(replay);
    }
}

static void put_record_back(struct replay *replay)
{
    replay->lookahead_bytes += replay->record.size;
    g_queue_push_head(&replay->lookahead, g_steal_pointer(&replay->record_copy));
}

static inline bool step(struct replay *replay)
{
    if (!take_record(replay)) {
        return false;
    }
    const struct raw_record *record = &replay->record;
    const uint32_t type = RECORD_TYPE(record->timed->head);
    if (type != RECORD_KERNEL) {
        replay_enter_thread(replay, record->space, record->pid, record->tid);
    }
    replay->check_until = MIN(replay->check_until, replay->merge.damaged_from);
    if (replay->pending_write_count != 0 && replay_is_ongoing(replay) && pending_writes_need_later_records(replay)) {
        put_record_back(replay);
        return false;
    }
    if (type == RECORD_ACCESS) {
        replay_access(replay);
    } else {
        dispatch_record(replay, type);
    }
    if (replay->held_signal_count != 0) {
        replay_release_signal(replay, record->space);
    }
    return true;
}

bool replay_step(struct replay *replay)
{
    return step(replay);
}

static void add_counts(struct replay *replay)
{
    struct trace *trace = replay->trace;
    for (guint i = 0; i < replay->catalog.meta.counts->len; i++) {
        const struct count_meta *meta = replay->catalog.meta.counts->pdata[i];
        struct object *object = &replay_object(replay, meta->object)->object;
        const struct access_count count = {object,
                                           stacks_get(&replay->catalog.stacks, meta->stack),
                                           (uint16_t)meta->via,
                                           meta->reads,
                                           meta->writes,
                                           meta->updates};
        object->reads += count.reads;
        object->writes += count.writes;
        object->updates += count.updates;
        trace_add_row(trace, trace->counts, &count, sizeof count);
    }
}

uint64_t replay_records(struct replay *replay, uint64_t most)
{
    enum { RECORDS_PER_REPORT = 1 << 16 };
    uint64_t records = 0;
    for (uint64_t next_report = RECORDS_PER_REPORT; records < most;) {
        const uint64_t stop = MIN(most, next_report);
        records += replay_plain_accesses(replay, stop - records);
        if (records < stop && !step(replay)) {
            break;
        }
        records += records < stop;
        if (records == next_report) {
            progress_show("Replaying the trace", replay->merge.bytes_read, replay->merge.bytes_wanted);
            next_report += RECORDS_PER_REPORT;
        }
    }
    return records;
}

void replay_run(struct replay *replay)
{
    if (replay->mode == REPLAY_ONGOING) {
        replay_start_last_batch(replay);
    } else {
        replay_start_batch(replay);
    }
    replay_records(replay, UINT64_MAX);
    replay->file.damaged |= replay->merge.damaged_from != UINT64_MAX;
    merge_deinit(&replay->merge);
    for (guint i = 0; replay->held_signal_count != 0 && i < replay->trace->threads->len; i++) {
        replay_release_signal(replay, ((const struct thread *)replay->trace->threads->pdata[i])->space);
    }
    replay_unlogged_signals(replay);
    add_counts(replay);
    catalog_add_run_details(&replay->catalog);
    sources_collect(replay->trace);
    replay_set_verdict(replay);
    progress_clear();
}
