/* Turning the records of --locks into events, and following which locks each thread holds. */
#include "trace/replay/replay_state.h"

/* It exists only for a thread that has taken a lock, and until that ends. It has a reference to each name. */
struct lock_holder {
    struct held_locks held;
    struct sync locks[SYNC_MOST_HELD];
};

static struct lock_holder *find_holder(const struct replay *replay, const struct thread *thread)
{
    return thread->index < replay->lock_holders->len ? replay->lock_holders->pdata[thread->index] : NULL;
}

const struct held_locks *replay_locks_of(const struct replay *replay, const struct thread *thread)
{
    const struct lock_holder *holder = find_holder(replay, thread);
    return holder != NULL && holder->held.count != 0 ? &holder->held : NULL;
}

const struct held_locks *replay_locks_at(struct replay *replay, const struct event *access)
{
    struct lock_holder *holder = find_holder(replay, access->thread);
    for (uint32_t i = 0; holder != NULL && i < holder->held.count; i++) {
        struct sync *lock = &holder->locks[i];
        if (lock->name == NULL) {
            lock->name =
                lock_names_find_beside(replay->lock_names, access->thread->space, lock->address, access->object);
            lock_name_keep(lock->name);
        }
    }
    return replay_locks_of(replay, access->thread);
}

static void remove_at(struct lock_holder *holder, uint32_t position)
{
    struct sync *lock = &holder->locks[position];
    lock_name_release(lock->name);
    if (--holder->held.count != position) {
        memmove(lock, lock + 1, (holder->held.count - position) * sizeof *lock);
    }
}

static bool remove_lock(struct lock_holder *holder, uint64_t key)
{
    for (uint32_t i = holder != NULL ? holder->held.count : 0; i-- > 0;) {
        if (holder->locks[i].key == key) {
            remove_at(holder, i);
            return true;
        }
    }
    return false;
}

static void add_lock(struct replay *replay, const struct thread *thread, const struct sync *lock)
{
    struct lock_holder *holder = find_holder(replay, thread);
    if (holder == NULL) {
        holder = g_new(struct lock_holder, 1);
        holder->held = (struct held_locks){.locks = holder->locks};
        g_ptr_array_set_size(replay->lock_holders, (gint)MAX(replay->lock_holders->len, thread->index + 1));
        replay->lock_holders->pdata[thread->index] = holder;
    }
    if (!remove_lock(holder, lock->key) && holder->held.count == SYNC_MOST_HELD) {
        remove_at(holder, 0);
    }
    holder->locks[holder->held.count++] = *lock;
    lock_name_keep(lock->name);
}

static void drop_holder(struct replay *replay, uint32_t thread)
{
    struct lock_holder *holder =
        thread < replay->lock_holders->len ? g_steal_pointer(&replay->lock_holders->pdata[thread]) : NULL;
    while (holder != NULL && holder->held.count != 0) {
        remove_at(holder, holder->held.count - 1);
    }
    g_free(holder);
}

void replay_forget_locks(struct replay *replay)
{
    for (guint i = 0; i < replay->lock_holders->len; i++) {
        drop_holder(replay, i);
    }
    g_ptr_array_unref(replay->lock_holders);
}

static void follow(struct replay *replay, const struct sync *sync)
{
    if (sync->operation == SYNC_LOCK || sync->operation == SYNC_READ_LOCK) {
        add_lock(replay, replay->thread, sync);
    } else if (sync->operation == SYNC_UNLOCK || sync->operation == SYNC_READ_UNLOCK) {
        /* A thread may unlock a mutex that another has locked. */
        bool is_found = remove_lock(find_holder(replay, replay->thread), sync->key);
        for (guint i = 0; !is_found && sync->primitive != PRIMITIVE_RWLOCK && i < replay->lock_holders->len; i++) {
            is_found = remove_lock(replay->lock_holders->pdata[i], sync->key);
        }
    } else if (sync->operation == SYNC_END) {
        drop_holder(replay, replay->thread->index);
    }
}

/* False for what only a later release knows. `*object` becomes the one that holds the operand, or NULL. */
static inline bool read_operand(struct replay *replay, const struct sync_operand *operand, uint32_t offset,
                                struct sync *sync, const struct object **object)
{
    const uint32_t id = operand->object;
    const struct tracked_object *tracked = id != 0 ? id_map_get(&replay->objects, id) : NULL;
    *object = tracked != NULL && tracked->described && offset < tracked->object.size ? &tracked->object : NULL;
    *sync = (struct sync){operand->key, operand->address, NULL, operand->primitive, operand->operation};
    if (primitive_is_in_memory(sync->primitive) && sync->address < POINTER_LIMIT) {
        const struct pointer_use use = {replay->record.space, replay->record.ticks, replay->seq};
        sync->name = lock_names_find(replay->lock_names, &use, sync->address, *object, offset);
    }
    return sync->primitive < PRIMITIVE_COUNT && sync->operation < SYNC_OPERATION_COUNT;
}

void replay_sync(struct replay *replay)
{
    const struct sync_record *record = replay_record(replay, sizeof *record);
    if (record == NULL) {
        return;
    }
    struct event *event = &replay->sync_event;
    const uint32_t offset = record->operand.offset;
    if (read_operand(replay, &record->operand, offset, &replay->sync, &event->object)) {
        event->kind = EVENT_SYNC;
        event->via = ACCESS_VIA_CPU;
        event->thread = replay->thread;
        event->stack = stacks_get(&replay->catalog.stacks, record->timed.stack);
        event->offset = event->object != NULL ? offset : 0;
        event->detail = sync_detail(replay->sync.operation);
        event->sync = &replay->sync;
        follow(replay, &replay->sync);
        replay_emit(replay, event);
    }
}

void replay_held_locks(struct replay *replay)
{
    const struct held_locks_record *record = (const void *)replay->record.timed;
    drop_holder(replay, replay->thread->index);
    for (size_t i = 0; i < (replay->record.size - sizeof *record) / sizeof *record->locks; i++) {
        struct sync lock;
        const struct object *object = NULL;
        if (read_operand(replay, &record->locks[i], record->locks[i].offset, &lock, &object)) {
            add_lock(replay, replay->thread, &lock);
        }
    }
}

/* With a NULL thread it ends the list, or loads the next lock of it. False at the end. */
static bool transfer_lock(struct replay *replay, struct transfer *transfer, const struct thread *thread,
                          struct sync lock)
{
    thread = transfer_row(transfer, replay->trace->threads, thread);
    if (thread == NULL) {
        return false;
    }
    TRANSFER(transfer, lock.key);
    TRANSFER(transfer, lock.address);
    TRANSFER(transfer, lock.primitive);
    TRANSFER(transfer, lock.operation);
    const char *name = transfer_string(transfer, lock.name);
    if (transfer_is_loading(transfer) &&
        transfer_check(transfer, lock.primitive < PRIMITIVE_COUNT && lock.operation < SYNC_OPERATION_COUNT)) {
        lock.name = name != NULL ? lock_name_create(name) : NULL;
        add_lock(replay, thread, &lock);
        lock_name_release(lock.name);
    }
    return true;
}

void replay_transfer_locks(struct replay *replay, struct transfer *transfer)
{
    for (guint i = 0; !transfer_is_loading(transfer) && i < replay->lock_holders->len; i++) {
        const struct lock_holder *holder = replay->lock_holders->pdata[i];
        for (uint32_t j = 0; holder != NULL && j < holder->held.count; j++) {
            transfer_lock(replay, transfer, replay->trace->threads->pdata[i], holder->locks[j]);
        }
    }
    while (transfer_lock(replay, transfer, NULL, (struct sync){0})) {
    }
}
