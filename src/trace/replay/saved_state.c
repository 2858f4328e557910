#include "trace/replay/saved_state.h"

#include "trace/replay/pending_writes.h"
#include "trace/sealed/layout.h"

_Static_assert(sizeof(struct tracked_object) == 152 && sizeof(struct shadow) == 40, "save the new fields too");

/* `row` is the row to save, or zeros. When loading, each must add one row. */
typedef void row_transfer(struct replay *replay, struct transfer *transfer, const void *row);

static void transfer_thread(struct replay *replay, struct transfer *transfer, const void *row)
{
    struct thread thread = *(const struct thread *)row;
    TRANSFER(transfer, thread.space);
    TRANSFER(transfer, thread.pid);
    TRANSFER(transfer, thread.tid);
    if (transfer_is_loading(transfer)) {
        catalog_thread(&replay->catalog, thread.space, thread.pid, thread.tid);
    }
}

static void transfer_stack(struct replay *replay, struct transfer *transfer, const void *row)
{
    struct stacks *stacks = &replay->catalog.stacks;
    if (transfer_is_loading(transfer)) {
        stacks_add_row(stacks, (uint32_t)transfer_number(transfer, 0));
    } else {
        transfer_number(transfer, g_array_index(stacks->first_ids, uint32_t, ((const struct stack *)row)->index));
    }
}

static void transfer_class(struct replay *replay, struct transfer *transfer, const void *row)
{
    struct raw_class class = *(const struct raw_class *)row;
    TRANSFER(transfer, class.id);
    TRANSFER(transfer, class.first_size);
    TRANSFER(transfer, class.first_stack);
    if (transfer_is_loading(transfer)) {
        classes_add_row(replay->catalog.classes, class.id,
                        &(struct object_record){.timed.stack = class.first_stack, .size = class.first_size});
    }
}

static void transfer_point(struct replay *replay, struct transfer *transfer, const void *row)
{
    const uint32_t id = (uint32_t)transfer_number(transfer, ((const struct raw_point *)row)->id);
    if (transfer_is_loading(transfer)) {
        catalog_point(&replay->catalog, id);
    }
}

static void transfer_object_id(struct replay *replay, struct transfer *transfer, const void *row)
{
    const uint32_t id = (uint32_t)transfer_number(transfer, ((const struct object *)row)->id);
    if (transfer_is_loading(transfer)) {
        replay_object(replay, id);
    }
}

static void transfer_fork(struct replay *replay, struct transfer *transfer, const void *row)
{
    struct forked_space fork = *(const struct forked_space *)row;
    TRANSFER(transfer, fork.id);
    TRANSFER(transfer, fork.parent);
    TRANSFER(transfer, fork.fork_seq);
    if (transfer_is_loading(transfer)) {
        trace_add_fork(replay->trace, fork.id, fork.parent, fork.fork_seq);
    }
}

static void transfer_address(struct replay *replay, struct transfer *transfer, const void *row)
{
    struct named_address entry = *(const struct named_address *)row;
    TRANSFER(transfer, entry.address);
    TRANSFER(transfer, entry.image);
    TRANSFER(transfer, entry.from_seq);
    entry.name = transfer_string(transfer, entry.name);
    if (transfer_is_loading(transfer)) {
        entry.name = entry.name != NULL ? arena_string(&replay->trace->arena, entry.name) : NULL;
        trace_add_named_address(replay->trace, &entry);
    }
}

static void transfer_table(struct replay *replay, struct transfer *transfer, const GPtrArray *table, uint32_t first,
                           row_transfer *transfer_one)
{
    static const union {
        struct thread thread;
        struct raw_class class;
        struct raw_point point;
        struct object object;
        struct forked_space fork;
        struct named_address address;
    } zeros;
    const size_t end = first + transfer_count(transfer, table->len - first);
    for (size_t i = first; i < end && transfer_check(transfer, table->len == i); i++) {
        transfer_one(replay, transfer, transfer_is_loading(transfer) ? &zeros : table->pdata[i]);
    }
    transfer_check(transfer, table->len == end);
}

static void transfer_blocks(GArray *blocks, struct transfer *transfer, uint32_t first)
{
    const size_t end = first + transfer_count(transfer, blocks->len - first);
    for (size_t i = first; i < end; i++) {
        struct block_entry entry =
            i < blocks->len ? g_array_index(blocks, struct block_entry, i) : (struct block_entry){0};
        TRANSFER(transfer, entry.size);
        TRANSFER(transfer, entry.events);
        TRANSFER(transfer, entry.crc);
        if (!transfer_check(transfer,
                            entry.size != 0 && entry.size <= UINT32_MAX && entry.events <= BLOCK_MAX_EVENTS)) {
            return;
        }
        if (transfer_is_loading(transfer)) {
            g_array_append_val(blocks, entry);
        }
    }
}

/* With NULL it ends a list, or loads the next object of one. Returns the object, or NULL at the end. */
static struct tracked_object *transfer_object(struct trace *trace, struct transfer *transfer,
                                              struct tracked_object *tracked)
{
    tracked = transfer_row(transfer, trace->objects, tracked);
    if (tracked == NULL) {
        return NULL;
    }
    struct object *object = &tracked->object;
    const struct object_class *class = transfer_row(transfer, trace->classes, object->class);
    object->class = class != NULL ? class : object->class;
    object->name = object->class->name;
    object->freed_by = transfer_row(transfer, trace->stacks, object->freed_by);
    TRANSFER(transfer, object->address);
    TRANSFER(transfer, object->size);
    TRANSFER(transfer, object->space);
    TRANSFER(transfer, object->shared);
    TRANSFER(transfer, object->reads);
    TRANSFER(transfer, object->writes);
    TRANSFER(transfer, object->updates);
    TRANSFER(transfer, object->unseen);
    TRANSFER(transfer, object->watch_seq);
    TRANSFER(transfer, object->unwatch_seq);
    enum { DESCRIBED = 1, HAS_ALLOCATION = 2 };
    const uint64_t flags = transfer_number(transfer, (tracked->described ? DESCRIBED : 0) |
                                                         (object->allocated_by != NULL ? HAS_ALLOCATION : 0));
    tracked->described = (flags & DESCRIBED) != 0;
    if ((flags & HAS_ALLOCATION) != 0) {
        object->allocated_by = transfer_row(transfer, trace->stacks, object->allocated_by);
    }
    TRANSFER(transfer, tracked->other_changes);
    return tracked;
}

/* Saves the active objects that have ended, which then cease to be active, or else the others. */
static void transfer_objects(struct replay *replay, struct transfer *transfer, bool ended)
{
    GPtrArray *active = replay->active_objects;
    guint kept = 0;
    for (guint i = 0; !transfer_is_loading(transfer) && i < active->len; i++) {
        struct tracked_object *tracked = active->pdata[i];
        tracked->is_active = tracked->shadows != 0 || tracked->pending_write_count != 0;
        if (tracked->is_active != ended) {
            transfer_object(replay->trace, transfer, tracked);
        }
        if (tracked->is_active) {
            active->pdata[kept++] = tracked;
        }
    }
    g_ptr_array_set_size(active, (gint)kept);
    while (transfer_object(replay->trace, transfer, NULL) != NULL) {
    }
}

void saved_rows_transfer(struct replay *replay, struct transfer *transfer)
{
    struct trace *trace = replay->trace;
    const struct {
        const GPtrArray *table;
        row_transfer *transfer_one;
    } tables[SAVED_TABLE_COUNT - 1] = {
        {trace->threads, transfer_thread},          {trace->stacks, transfer_stack},
        {trace->classes, transfer_class},           {trace->points, transfer_point},
        {trace->objects, transfer_object_id},       {trace->forks, transfer_fork},
        {trace->named_addresses, transfer_address},
    };
    uint32_t *saved = replay->saved_rows;
    transfer_blocks(trace->blocks, transfer, *saved);
    *saved++ = trace->blocks->len;
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
        /* Every trace has the empty stack. */
        transfer_table(replay, transfer, tables[i].table, MAX(*saved, tables[i].table == trace->stacks),
                       tables[i].transfer_one);
        *saved++ = tables[i].table->len;
    }
    transfer_objects(replay, transfer, true);
}

/* With NULL it ends a list, or loads the next record of one. Returns a record only if it has loaded it. */
static struct lookahead_record *transfer_record(struct transfer *transfer, const struct lookahead_record *kept,
                                                size_t least_size)
{
    struct raw_record record = kept != NULL ? kept->record : (struct raw_record){0};
    if (TRANSFER(transfer, record.size) == 0) {
        return NULL;
    }
    TRANSFER(transfer, record.ticks);
    TRANSFER(transfer, record.pid);
    TRANSFER(transfer, record.tid);
    TRANSFER(transfer, record.space);
    const bool emitted = transfer_number(transfer, kept != NULL && kept->emitted);
    record.timed = transfer_bytes(transfer, record.timed, record.size);
    if (kept != NULL || !transfer_check(transfer, record.size >= least_size)) {
        return NULL;
    }
    struct lookahead_record *loaded = lookahead_record_create(&record);
    loaded->emitted = emitted;
    return loaded;
}

static void transfer_waiting_records(struct replay *replay, struct transfer *transfer)
{
    for (const GList *link = replay->lookahead.head; link != NULL; link = link->next) {
        transfer_record(transfer, link->data, 0);
    }
    for (struct lookahead_record *next;
         (next = transfer_record(transfer, NULL, sizeof(struct timed_record))) != NULL;) {
        g_queue_push_tail(&replay->lookahead, next);
        replay->lookahead_bytes += next->record.size;
    }
    struct id_map *signals = &replay->held_signals;
    for (size_t i = 0; replay->held_signal_count != 0 && i <= signals->mask; i++) {
        const struct lookahead_record *held = signals->entries[i].value;
        if (held != NULL && !held->emitted) {
            transfer_record(transfer, held, 0);
        }
    }
    for (struct lookahead_record *next;
         (next = transfer_record(transfer, NULL, offsetof(struct signal_record, flags))) != NULL;) {
        g_free(id_map_get(signals, next->record.space));
        id_map_put(signals, next->record.space, next);
        replay->held_signal_count++;
    }
}

static void transfer_goroutines(GArray *goroutines, struct transfer *transfer)
{
    g_array_set_size(goroutines, (guint)transfer_count(transfer, goroutines->len));
    for (guint i = 0; i < goroutines->len; i++) {
        TRANSFER(transfer, g_array_index(goroutines, uint64_t, i));
    }
}

void saved_state_transfer(struct replay *replay, struct transfer *transfer)
{
    struct trace *trace = replay->trace;
    TRANSFER(transfer, replay->seq);
    TRANSFER(transfer, replay->time_ns);
    TRANSFER(transfer, replay->check_until);
    TRANSFER(transfer, replay->uses_after_free);
    for (size_t i = 0; i < EVENT_SYNC; i++) {
        TRANSFER(transfer, trace->summary.events_by_kind[i]);
    }
    for (size_t i = 0; i < UNVERIFIED_REASON_COUNT; i++) {
        replay->unverified[i].first = transfer_row(transfer, trace->objects, replay->unverified[i].first);
        TRANSFER(transfer, replay->unverified[i].others);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(replay->live_reads); i++) {
        replay->live_reads[i].stack = transfer_row(transfer, trace->stacks, replay->live_reads[i].stack);
        TRANSFER(transfer, replay->live_reads[i].address);
    }
    transfer_objects(replay, transfer, false);
    shadows_transfer(&replay->shadows, transfer, trace->objects);
    pending_writes_transfer(replay, transfer);
    transfer_waiting_records(replay, transfer);
    /* What is added to the state goes here, where older checkpoints end. */
    if (!transfer_is_loading(transfer) || cursor_left(&transfer->in) != 0) {
        TRANSFER(transfer, replay->outside_writes);
    }
    if (!transfer_is_loading(transfer) || cursor_left(&transfer->in) != 0) {
        TRANSFER(transfer, trace->summary.events_by_kind[EVENT_SYNC]);
        replay_transfer_locks(replay, transfer);
    }
    if (!transfer_is_loading(transfer) || cursor_left(&transfer->in) != 0) {
        transfer_goroutines(replay->goroutines, transfer);
    }
}
