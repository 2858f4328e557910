#include "trace/replay/pending_writes.h"

#include <sys/syscall.h>

enum { MOST_PENDING_ON_OBJECT = 2048, MOST_LOOKAHEAD_RECORDS = 1 << 20, MOST_LOOKAHEAD_BYTES = 64 << 20 };

struct pending_write {
    const struct thread *thread;
    struct tracked_object *tracked;
    uint64_t start; /* once resolved: the part that the call really wrote */
    uint64_t end;
    uint64_t changes_at_entry;
    uint32_t stack; /* once resolved */
    uint16_t via;   /* ACCESS_VIA_CPU if the record does not say */
    bool resolved;
    bool is_unlogged; /* the call has written, but its object's watch had ended or paused by its return */
};

struct thread_pending_writes {
    GSList *pending_writes;
    GList link; /* in replay->threads_in_calls, while it has any */
};

static bool spend_search_step(struct replay *replay)
{
    return replay->search_budget != 0 && replay->search_budget-- != 0;
}

static void add(struct replay *replay, const struct pending_write *wanted)
{
    struct tracked_object *tracked = wanted->tracked;
    if (tracked->pending_write_count == MOST_PENDING_ON_OBJECT) {
        return;
    }
    struct thread_pending_writes *own = id_map_get(&replay->pending_writes_by_thread, wanted->thread->index);
    if (own == NULL) {
        own = g_new0(struct thread_pending_writes, 1);
        own->link.data = own;
        id_map_put(&replay->pending_writes_by_thread, wanted->thread->index, own);
    }
    if (own->pending_writes == NULL) {
        g_queue_push_tail_link(&replay->threads_in_calls, &own->link);
    }
    struct pending_write *pending = g_memdup2(wanted, sizeof *wanted);
    own->pending_writes = g_slist_prepend(own->pending_writes, pending);
    tracked->pending_writes = g_slist_prepend(tracked->pending_writes, pending);
    tracked->pending_write_count++;
    replay->pending_write_count++;
}

void pending_writes_add(struct replay *replay)
{
    const struct pending_write_record *record = replay_record(replay, offsetof(struct pending_write_record, via));
    if (record == NULL || id_map_get(&replay->objects, record->object) == NULL || replay->check_until == 0) {
        return;
    }
    struct tracked_object *tracked = replay_object(replay, record->object);
    const struct thread *caller =
        record->tid != 0 ? catalog_thread(&replay->catalog, replay->record.space, replay->record.pid, record->tid)
                         : replay->thread;
    /* A call that is older than the object's contents has old bytes that are older still. */
    add(replay,
        &(struct pending_write){.thread = caller,
                                .via = replay->record.size >= sizeof *record ? (uint16_t)record->via : ACCESS_VIA_CPU,
                                .tracked = tracked,
                                .start = record->offset,
                                .end = (uint64_t)record->offset + record->length,
                                .changes_at_entry = tracked_changes(tracked) - (record->tid != 0)});
}

static void transfer_pending_write(struct replay *replay, struct transfer *transfer, struct pending_write pending)
{
    pending.thread = transfer_row(transfer, replay->trace->threads, pending.thread);
    pending.tracked = transfer_row(transfer, replay->trace->objects, pending.tracked);
    TRANSFER(transfer, pending.start);
    TRANSFER(transfer, pending.end);
    TRANSFER(transfer, pending.changes_at_entry);
    TRANSFER(transfer, pending.stack);
    TRANSFER(transfer, pending.via);
    TRANSFER(transfer, pending.resolved);
    TRANSFER(transfer, pending.is_unlogged);
    const bool is_whole = pending.thread != NULL && pending.tracked != NULL;
    if (transfer_check(transfer, is_whole) && is_whole && transfer_is_loading(transfer)) {
        add(replay, &pending);
    }
}

void pending_writes_transfer(struct replay *replay, struct transfer *transfer)
{
    const size_t count = transfer_count(transfer, replay->pending_write_count);
    for (const GList *own = replay->threads_in_calls.head; own != NULL; own = own->next) {
        g_autoptr(GSList) oldest_first =
            g_slist_reverse(g_slist_copy(((const struct thread_pending_writes *)own->data)->pending_writes));
        for (const GSList *link = oldest_first; link != NULL; link = link->next) {
            transfer_pending_write(replay, transfer, *(const struct pending_write *)link->data);
        }
    }
    for (size_t i = 0; transfer_is_loading(transfer) && i < count; i++) {
        transfer_pending_write(replay, transfer, (struct pending_write){0});
    }
}

static void destroy_pending_write(void *pointer)
{
    struct pending_write *pending = pointer;
    pending->tracked->pending_writes = g_slist_remove(pending->tracked->pending_writes, pending);
    pending->tracked->pending_write_count--;
    g_free(pending);
}

void pending_writes_end(struct replay *replay)
{
    struct thread_pending_writes *own = id_map_get(&replay->pending_writes_by_thread, replay->thread->index);
    if (own != NULL && own->pending_writes != NULL) {
        g_queue_unlink(&replay->threads_in_calls, &own->link);
        replay->pending_write_count -= g_slist_length(own->pending_writes);
        g_slist_free_full(g_steal_pointer(&own->pending_writes), destroy_pending_write);
    }
}

void pending_writes_fork(struct replay *replay, uint32_t child_space)
{
    for (const GList *own = replay->threads_in_calls.head; own != NULL && spend_search_step(replay); own = own->next) {
        for (const GSList *link = ((const struct thread_pending_writes *)own->data)->pending_writes;
             link != NULL && spend_search_step(replay); link = link->next) {
            const struct pending_write *pending = link->data;
            const bool is_copied = pending->thread->space == replay->record.space && !pending->tracked->object.shared;
            struct shadow *shadow = is_copied && pending->start < pending->end
                                        ? shadows_own(&replay->shadows, child_space, pending->tracked)
                                        : NULL;
            if (shadow != NULL) {
                shadow_forget(&replay->shadows, shadow, (uint32_t)pending->start,
                              (uint32_t)(pending->end - pending->start));
            }
        }
    }
}

static void destroy_thread_pending_writes(void *own)
{
    g_slist_free_full(((struct thread_pending_writes *)own)->pending_writes, destroy_pending_write);
    g_free(own);
}

void pending_writes_deinit(struct replay *replay)
{
    id_map_deinit(&replay->pending_writes_by_thread, destroy_thread_pending_writes);
}

bool pending_writes_saw_change(const struct replay *replay, const struct tracked_object *tracked)
{
    for (const GSList *link = tracked->pending_writes; link != NULL; link = link->next) {
        const struct pending_write *pending = link->data;
        if (pending->thread == replay->thread && pending->changes_at_entry != tracked_changes(tracked)) {
            return true;
        }
    }
    return false;
}

static bool can_look_further(const struct replay *replay)
{
    return replay->lookahead.length < MOST_LOOKAHEAD_RECORDS && replay->lookahead_bytes < MOST_LOOKAHEAD_BYTES;
}

/* The lookahead record after `link`, or the first if that is NULL. NULL at the end of the trace, or when a limit on the
 * search is reached. */
static GList *look_ahead(struct replay *replay, GList *link)
{
    GList *next = link != NULL ? link->next : replay->lookahead.head;
    struct raw_record record;
    if (next == NULL && can_look_further(replay) && merge_next(&replay->merge, &record)) {
        g_queue_push_tail(&replay->lookahead, lookahead_record_create(&record));
        replay->lookahead_bytes += record.size;
        next = replay->lookahead.tail;
    }
    return spend_search_step(replay) ? next : NULL;
}

/* Whether the record is a store to the copy of the object that the pending write is for. It fills in `event`. */
static bool is_store_to_same_copy(const struct pending_write *pending, const struct raw_record *record,
                                  struct event *event)
{
    const struct object *object = &pending->tracked->object;
    return RECORD_TYPE(record->timed->head) == RECORD_ACCESS && access_to_event(record, event) &&
           event->kind != EVENT_READ && ((const struct access_record *)record->timed)->object == object->id &&
           event->offset + event->size <= object->size && (object->shared || record->space == pending->thread->space);
}

static void undo_store(const struct pending_write *pending, const struct raw_record *record, const struct event *write,
                       uint8_t *written)
{
    struct event store;
    /* Other calls have old bytes from their entry. The runtime makes a thread's last writes itself, like a store. */
    if (is_store_to_same_copy(pending, record, &store) && (store.via == ACCESS_VIA_CPU || store.via == SYS_exit)) {
        const uint32_t start = MAX(store.offset, write->offset);
        const uint32_t end = MIN(store.offset + store.kept, write->offset + write->kept);
        if (start < end) {
            memcpy(written + (start - write->offset), store.before + (start - store.offset), end - start);
        }
    }
}

/* Emits a system call's write ahead of its record. The record has the bytes as they were when the call returned, so the
 * stores that other threads made in between are undone in them. */
static void emit_write_early(struct replay *replay, const struct pending_write *pending, GList *link,
                             struct event *write)
{
    struct lookahead_record *lookahead = link->data;
    lookahead->emitted = true;
    if (((const struct access_record *)lookahead->record.timed)->flags & ACCESS_HIDDEN) {
        return;
    }
    g_autofree uint8_t *written = g_memdup2(write->after, write->kept);
    for (link = link->prev; link != NULL && spend_search_step(replay); link = link->prev) {
        undo_store(pending, &((struct lookahead_record *)link->data)->record, write, written);
    }
    undo_store(pending, &replay->record, write, written);
    write->after = written;
    write->object = &pending->tracked->object;
    write->thread = pending->thread;
    write->stack = stacks_get(&replay->catalog.stacks, lookahead->record.timed->stack);
    replay_late_write(replay, write);
}

static bool ends_watch(const struct pending_write *pending, const struct raw_record *record)
{
    const struct object_record *step = (const struct object_record *)record->timed;
    return RECORD_TYPE(record->timed->head) == RECORD_OBJECT && record->size >= sizeof *step &&
           step->object == pending->tracked->object.id && record->space == pending->thread->space &&
           (step->step == STEP_UNWATCH || step->step == STEP_PAUSE);
}

/* The part of the object that the call wrote, by the record of its end. False if that is of an earlier release. */
static bool find_unlogged(const struct pending_write *pending, const struct raw_record *record, uint64_t *start,
                          uint64_t *end)
{
    const struct pending_writes_end_record *written = (const struct pending_writes_end_record *)record->timed;
    const uint64_t address = pending->tracked->object.address;
    if (record->size < sizeof *written || pending->via == ACCESS_VIA_CPU) {
        return false;
    }
    *start = MAX(written->start, address) - address;
    *end = MAX(written->end, address) - address;
    return true;
}

/* The call has made the change, though it had no object to log its write for. */
static void emit_inferred(struct replay *replay, const struct pending_write *pending,
                          const struct observed_bytes *change)
{
    struct event write = {.kind = EVENT_WRITE,
                          .flags = EVENT_INFERRED,
                          .via = pending->via,
                          .thread = pending->thread,
                          .stack = stacks_get(&replay->catalog.stacks, pending->stack),
                          .object = &pending->tracked->object,
                          .offset = change->offset,
                          .size = change->size,
                          .kept = change->size,
                          .before = change->bytes,
                          .after = change->bytes};
    replay_late_write(replay, &write);
}

static bool is_by_caller(const struct pending_write *pending, const struct raw_record *record)
{
    return record->tid == pending->thread->tid && record->space == pending->thread->space;
}

static void resolve(struct replay *replay, struct pending_write *pending)
{
    uint64_t start = UINT64_MAX;
    uint64_t end = 0;
    pending->resolved = true;
    bool outlives_watch = ends_watch(pending, &replay->record);
    for (GList *link = NULL; (link = look_ahead(replay, link)) != NULL;) {
        const struct lookahead_record *lookahead = link->data;
        struct event write;
        outlives_watch = outlives_watch || ends_watch(pending, &lookahead->record);
        if (!is_by_caller(pending, &lookahead->record)) {
            continue;
        }
        /* A call that is older than the object has yet to say whose it is. */
        replay_note_goroutine(replay, pending->thread, &lookahead->record);
        if (RECORD_TYPE(lookahead->record.timed->head) == RECORD_PENDING_WRITES_END) {
            pending->is_unlogged =
                outlives_watch && start > end && find_unlogged(pending, &lookahead->record, &start, &end);
            pending->stack = lookahead->record.timed->stack;
            pending->start = MAX(pending->start, start);
            pending->end = MIN(pending->end, end);
            return;
        }
        if (is_store_to_same_copy(pending, &lookahead->record, &write) && write.via != ACCESS_VIA_CPU &&
            write.offset < pending->end && write.offset + write.size > pending->start) {
            start = MIN(start, write.offset);
            end = MAX(end, write.offset + write.size);
            if (!lookahead->emitted) {
                emit_write_early(replay, pending, link, &write);
            }
        }
    }
    replay_mark_unverified(replay, UNVERIFIED_UNFINISHED_CALL, pending->tracked);
}

static bool may_explain(const struct replay *replay, const struct pending_write *pending, uint64_t offset)
{
    return pending->thread != replay->thread && pending->start < pending->end && pending->end > offset &&
           (pending->thread->space == replay->record.space || pending->tracked->object.shared);
}

/* The bytes that the current record found in an object. False if there are none. */
static bool find_observed(const struct replay *replay, struct observed_bytes *observed)
{
    const struct raw_record *record = &replay->record;
    const struct object_record *step = (const void *)record->timed;
    struct event access;
    *observed = (struct observed_bytes){0};
    if (RECORD_TYPE(record->timed->head) == RECORD_ACCESS && access_to_event(record, &access)) {
        const uint32_t id = ((const struct access_record *)record->timed)->object;
        *observed =
            (struct observed_bytes){id_map_get(&replay->objects, id), access.offset, access.kept, access.before};
    } else if (RECORD_TYPE(record->timed->head) == RECORD_OBJECT && record->size >= sizeof *step) {
        *observed = (struct observed_bytes){id_map_get(&replay->objects, step->object), 0,
                                            MIN(step->kept, record->size - (uint32_t)sizeof *step),
                                            (const uint8_t *)(step + 1)};
    }
    return observed->tracked != NULL;
}

/* Whether a later batch may bring the end of the call, which this one lacks. */
static bool end_is_to_come(struct replay *replay, const struct pending_write *pending)
{
    for (GList *link = NULL; (link = look_ahead(replay, link)) != NULL;) {
        const struct raw_record *record = &((const struct lookahead_record *)link->data)->record;
        if (is_by_caller(pending, record) && RECORD_TYPE(record->timed->head) == RECORD_PENDING_WRITES_END) {
            return false;
        }
    }
    return can_look_further(replay);
}

bool pending_writes_need_later_records(struct replay *replay)
{
    struct observed_bytes observed;
    if (!find_observed(replay, &observed) || observed.tracked->pending_writes == NULL || !replay_is_checking(replay)) {
        return false;
    }
    const struct shadow *shadow = shadows_find(&replay->shadows, replay->record.space, observed.tracked);
    shadow = shadow != NULL ? shadow : observed.tracked->shared;
    for (const GSList *link = observed.tracked->pending_writes; shadow != NULL && link != NULL; link = link->next) {
        const struct pending_write *pending = link->data;
        const uint64_t start = MAX(pending->start, observed.offset);
        const uint64_t end = MIN(MIN(pending->end, (uint64_t)observed.offset + observed.size), shadow->size);
        if (!pending->resolved && may_explain(replay, pending, observed.offset) && start < end &&
            !shadow_matches(shadow, (uint32_t)start, observed.bytes + (start - observed.offset),
                            (uint32_t)(end - start)) &&
            end_is_to_come(replay, pending)) {
            return true;
        }
    }
    return false;
}

enum change_cause pending_writes_explain(struct replay *replay, struct observed_bytes *change)
{
    for (const GSList *link = change->tracked->pending_writes; link != NULL && spend_search_step(replay);
         link = link->next) {
        struct pending_write *pending = link->data;
        if (!may_explain(replay, pending, change->offset)) {
            continue;
        }
        if (pending->start > change->offset) {
            change->size = (uint32_t)MIN(change->size, pending->start - change->offset);
        } else if (pending->resolved) {
            change->size = (uint32_t)MIN(change->size, pending->end - change->offset);
            if (!pending->is_unlogged) {
                return CAUSE_PENDING_WRITE;
            }
            emit_inferred(replay, pending, change);
            return CAUSE_WRITE_JUST_EMITTED;
        } else {
            resolve(replay, pending);
            return CAUSE_WRITE_JUST_EMITTED;
        }
    }
    return CAUSE_UNKNOWN;
}
