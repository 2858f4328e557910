#include "trace/replay/pending_writes.h"

enum { MOST_WINDOWS_ON_OBJECT = 2048, MOST_EARLY_RECORDS = 1 << 20, MOST_EARLY_BYTES = 64 << 20 };

struct window {
    const struct thread *thread;
    struct tracked *tracked;
    uint64_t start; /* once resolved: the part that the call really wrote */
    uint64_t end;
    uint64_t changes_at_entry;
    bool resolved;
};

struct thread_windows {
    GSList *windows;
};

static bool afford(struct replay *replay)
{
    return replay->search_allowance != 0 && replay->search_allowance-- != 0;
}

void windows_open(struct replay *replay)
{
    const struct pending_write_record *record = replay_record(replay, sizeof *record);
    struct tracked *tracked = record != NULL ? id_map_get(&replay->objects, record->object) : NULL;
    if (tracked == NULL || replay->whole_until == 0 || tracked->window_count == MOST_WINDOWS_ON_OBJECT) {
        return;
    }
    struct thread_windows *own = id_map_get(&replay->windows_by_thread, replay->thread->index);
    if (own == NULL) {
        own = g_new0(struct thread_windows, 1);
        id_map_put(&replay->windows_by_thread, replay->thread->index, own);
    }
    struct window *window = g_new(struct window, 1);
    *window = (struct window){.thread = replay->thread,
                              .tracked = tracked,
                              .start = record->offset,
                              .end = (uint64_t)record->offset + record->length,
                              .changes_at_entry = tracked->changes};
    own->windows = g_slist_prepend(own->windows, window);
    tracked->windows = g_slist_prepend(tracked->windows, window);
    tracked->window_count++;
    replay->open_windows++;
}

static void destroy_window(void *pointer)
{
    struct window *window = pointer;
    window->tracked->windows = g_slist_remove(window->tracked->windows, window);
    window->tracked->window_count--;
    g_free(window);
}

void windows_close(struct replay *replay)
{
    struct thread_windows *own = id_map_get(&replay->windows_by_thread, replay->thread->index);
    if (own != NULL) {
        replay->open_windows -= g_slist_length(own->windows);
        g_slist_free_full(g_steal_pointer(&own->windows), destroy_window);
    }
}

static void destroy_thread_windows(void *own)
{
    g_slist_free_full(((struct thread_windows *)own)->windows, destroy_window);
    g_free(own);
}

void windows_deinit(struct replay *replay)
{
    id_map_deinit(&replay->windows_by_thread, destroy_thread_windows);
}

bool windows_saw_change(const struct replay *replay, const struct tracked *tracked)
{
    for (const GSList *link = tracked->windows; link != NULL; link = link->next) {
        const struct window *window = link->data;
        if (window->thread == replay->thread && window->changes_at_entry != tracked->changes) {
            return true;
        }
    }
    return false;
}

/* The record after `link`, or with NULL the first. NULL at the end of the trace or of our patience. */
static GList *look_ahead(struct replay *replay, GList *link)
{
    GList *next = link != NULL ? link->next : replay->early.head;
    struct raw_record record;
    if (next == NULL && replay->early.length < MOST_EARLY_RECORDS && replay->early_bytes < MOST_EARLY_BYTES &&
        merge_next(&replay->merge, &record)) {
        g_queue_push_tail(&replay->early, early_record_create(&record));
        replay->early_bytes += record.size;
        next = replay->early.tail;
    }
    return afford(replay) ? next : NULL;
}

/* Whether the record is a store to the window's copy of the object. */
static bool is_store_near(const struct window *window, const struct raw_record *record, struct event *event)
{
    const struct object *object = &window->tracked->object;
    return RECORD_TYPE(record->timed->head) == RECORD_ACCESS && access_to_event(record, event) &&
           event->kind != EVENT_READ && ((const struct access_record *)record->timed)->object == object->id &&
           event->offset + event->size <= object->size && (object->shared || record->space == window->thread->space);
}

static void undo_store(const struct window *window, const struct raw_record *record, const struct event *write,
                       uint8_t *written)
{
    struct event store;
    if (is_store_near(window, record, &store) && store.via == ACCESS_VIA_CPU) {
        const uint32_t start = MAX(store.offset, write->offset);
        const uint32_t end = MIN(store.offset + store.kept, write->offset + write->kept);
        if (start < end) {
            memcpy(written + (start - write->offset), store.before + (start - store.offset), end - start);
        }
    }
}

/* The call's record has the bytes as they were on its return, so the stores that came between are taken back. */
static void hoist(struct replay *replay, const struct window *window, GList *link, struct event *write)
{
    struct early_record *early = link->data;
    early->emitted = true;
    if (((const struct access_record *)early->record.timed)->flags & ACCESS_HIDDEN) {
        return;
    }
    g_autofree uint8_t *written = g_memdup2(write->after, write->kept);
    for (link = link->prev; link != NULL && afford(replay); link = link->prev) {
        undo_store(window, &((struct early_record *)link->data)->record, write, written);
    }
    undo_store(window, &replay->record, write, written);
    write->after = written;
    write->object = &window->tracked->object;
    write->thread = window->thread;
    write->stack = stacks_get(&replay->catalog.stacks, early->record.timed->stack);
    replay_late_write(replay, write);
}

static void resolve(struct replay *replay, struct window *window)
{
    uint64_t start = UINT64_MAX;
    uint64_t end = 0;
    window->resolved = true;
    for (GList *link = NULL; (link = look_ahead(replay, link)) != NULL;) {
        const struct early_record *early = link->data;
        struct event write;
        if (early->record.tid != window->thread->tid || early->record.space != window->thread->space) {
            continue;
        }
        if (RECORD_TYPE(early->record.timed->head) == RECORD_PENDING_WRITES_END) {
            window->start = MAX(window->start, start);
            window->end = MIN(window->end, end);
            return;
        }
        if (is_store_near(window, &early->record, &write) && write.via != ACCESS_VIA_CPU &&
            write.offset < window->end && write.offset + write.size > window->start) {
            start = MIN(start, write.offset);
            end = MAX(end, write.offset + write.size);
            if (!early->emitted) {
                hoist(replay, window, link, &write);
            }
        }
    }
    replay_needs_future(replay);
    replay_doubt(replay, DOUBT_UNFINISHED_CALL, window->tracked);
}

enum window_finding windows_explain(struct replay *replay, struct sighting *change)
{
    for (const GSList *link = change->tracked->windows; link != NULL && afford(replay); link = link->next) {
        struct window *window = link->data;
        if (window->thread == replay->thread || window->start >= window->end || window->end <= change->offset ||
            (window->thread->space != replay->record.space && !change->tracked->object.shared)) {
            continue;
        }
        if (window->start > change->offset) {
            change->size = (uint32_t)MIN(change->size, window->start - change->offset);
        } else if (window->resolved) {
            change->size = (uint32_t)MIN(change->size, window->end - change->offset);
            return WINDOW_COVERS;
        } else {
            resolve(replay, window);
            return WINDOW_WRITE_PLACED;
        }
    }
    return WINDOW_NONE;
}
