#include "analysis/races/order.h"

#include "analysis/hashing.h"
#include "analysis/races/stamp_table.h"

enum { MOST_IDLE_SLOTS = 4096 };

/* A departure follows the arrivals of its own round. A quick thread's arrival in the next round must not count. */
struct barrier {
    struct stamp arrived;
    struct stamp passed;
    uint64_t round;
};

struct order {
    struct clocks clocks;
    GPtrArray *actors;
    GHashTable *actors_by_id;
    struct actor **recent_actors; /* by thread */
    struct stamp_table *releases;
    struct stamp_table *read_releases; /* they order only a later writer */
    GHashTable *barriers;
    struct stamp_table *ended_threads; /* by pid */
    uint64_t ends;
    bool has_taken_slots;
};

static unsigned key_hash(const void *key)
{
    return hash_pair((uintptr_t)key, 0);
}

static void *as_pointer(uint64_t key)
{
    return GSIZE_TO_POINTER(key); // NOLINT(performance-no-int-to-ptr): it is only a key
}

struct order *order_create(const struct trace *trace)
{
    struct order *order = g_new0(struct order, 1);
    clocks_init(&order->clocks);
    order->actors = g_ptr_array_new_with_free_func(g_free);
    order->actors_by_id = g_hash_table_new(key_hash, NULL);
    order->recent_actors = g_new0(struct actor *, trace_threads(trace)->len);
    order->releases = stamp_table_create(&order->clocks);
    order->read_releases = stamp_table_create(&order->clocks);
    order->ended_threads = stamp_table_create(&order->clocks);
    order->barriers = g_hash_table_new_full(key_hash, NULL, NULL, g_free);
    return order;
}

void order_destroy(struct order *order)
{
    clocks_deinit(&order->clocks);
    stamp_table_destroy(order->releases);
    stamp_table_destroy(order->read_releases);
    stamp_table_destroy(order->ended_threads);
    GHashTableIter barriers;
    void *barrier = NULL;
    for (g_hash_table_iter_init(&barriers, order->barriers); g_hash_table_iter_next(&barriers, NULL, &barrier);) {
        stamp_set(&order->clocks, &((struct barrier *)barrier)->arrived, (struct stamp){0});
        stamp_set(&order->clocks, &((struct barrier *)barrier)->passed, (struct stamp){0});
    }
    g_hash_table_unref(order->barriers);
    for (guint i = 0; i < order->actors->len; i++) {
        clock_abandon(&order->clocks, &((struct actor *)order->actors->pdata[i])->known);
    }
    g_ptr_array_unref(order->actors);
    g_hash_table_unref(order->actors_by_id);
    g_free(order->recent_actors);
    g_free(order);
}

static void *find(GHashTable *table, uint64_t key)
{
    return g_hash_table_lookup(table, as_pointer(key));
}

/* Whoever knows a thread's epoch knows all that the thread knew then. That does not hold from one thread of a slot to
 * the next. */
static bool knows(const struct order *order, const struct actor *actor, const struct stamp *stamp)
{
    if (stamp->slot == NO_SLOT || stamp->epoch == 0) {
        return stamp->clock == NULL;
    }
    const struct actor *releaser = order->actors->pdata[stamp->slot];
    return stamp->epoch >= releaser->first_epoch && actor_follows(actor, (struct moment){stamp->slot, stamp->epoch});
}

static void acquire(struct order *order, struct actor *actor, const struct stamp *stamp)
{
    if (stamp == NULL || knows(order, actor, stamp)) {
        return;
    }
    /* A lock that goes from thread to thread has mostly heard all that its next holder knows. */
    const bool has_heard = clock_epoch(stamp->clock, actor->now.slot) >= actor->learned_epoch;
    (has_heard ? clock_adopt : clock_learn)(&order->clocks, &actor->known, stamp);
    actor->learned_epoch = actor->now.epoch;
}

static struct stamp end_epoch(struct actor *actor)
{
    const struct stamp past = {actor->known, actor->now.slot, actor->now.epoch};
    actor->now.epoch += actor->now.epoch != INT32_MAX;
    return past;
}

static void release(struct order *order, struct actor *actor, struct stamp *stamp)
{
    const struct stamp past = end_epoch(actor);
    if (knows(order, actor, stamp)) {
        stamp_set(&order->clocks, stamp, past);
    } else {
        stamp_add(&order->clocks, stamp, &past);
    }
}

static void release_key(struct order *order, struct actor *actor, struct stamp_table *table, uint64_t key)
{
    release(order, actor, stamp_table_get(table, key));
}

static void exchange(struct order *order, struct actor *actor, uint64_t key)
{
    struct stamp *stamp = stamp_table_get(order->releases, key);
    acquire(order, actor, stamp);
    stamp_set(&order->clocks, stamp, end_epoch(actor));
}

static void end_thread(struct order *order, struct actor *actor)
{
    release_key(order, actor, order->ended_threads, actor->pid);
    clock_abandon(&order->clocks, &actor->known);
    actor->end_number = ++order->ends;
    g_hash_table_remove(order->actors_by_id, as_pointer(id_pair(actor->pid, actor->tid)));
}

static struct actor *free_slot(struct order *order, const struct clock *known)
{
    struct actor *oldest = NULL;
    unsigned idle = 0;
    for (guint i = 0; i < order->actors->len; i++) {
        struct actor *actor = order->actors->pdata[i];
        if (actor->end_number == 0) {
            continue;
        }
        if (actor->access_epoch <= clock_epoch(known, i)) {
            return actor;
        }
        oldest = oldest == NULL || actor->end_number < oldest->end_number ? actor : oldest;
        idle++;
    }
    if (idle >= MOST_IDLE_SLOTS) {
        order->has_taken_slots = true;
        return oldest;
    }
    struct actor *actor = g_new(struct actor, 1);
    *actor = (struct actor){.now = {order->actors->len, 1}};
    g_ptr_array_add(order->actors, actor);
    return actor;
}

static struct actor *start_thread(struct order *order, const struct thread *thread, const struct stamp *creation)
{
    struct clock *known = NULL;
    if (creation != NULL) {
        clock_learn(&order->clocks, &known, creation);
    }
    struct actor *actor = free_slot(order, known);
    *actor = (struct actor){.known = known,
                            .now = actor->now,
                            .first_epoch = actor->now.epoch,
                            .learned_epoch = actor->now.epoch,
                            .access_epoch = actor->access_epoch,
                            .space = thread->space,
                            .pid = thread->pid,
                            .tid = thread->tid};
    g_hash_table_insert(order->actors_by_id, as_pointer(id_pair(thread->pid, thread->tid)), actor);
    return actor;
}

/* The actor comes after all other threads of that process, which are gone. */
static void join_process(struct order *order, struct actor *actor, uint64_t pid)
{
    for (guint i = 0; i < order->actors->len; i++) {
        struct actor *other = order->actors->pdata[i];
        if (other->pid == pid && other->end_number == 0 && other != actor) {
            end_thread(order, other);
        }
    }
    acquire(order, actor, stamp_table_find(order->ended_threads, pid));
    stamp_table_remove(order->ended_threads, pid);
}

/* A thread is known by its ids, which last across exec. That ends the other threads. */
struct actor *order_actor(struct order *order, const struct thread *thread)
{
    struct actor *actor = order->recent_actors[thread->index];
    if (G_UNLIKELY(actor == NULL || actor->end_number != 0 || actor->tid != thread->tid || actor->pid != thread->pid)) {
        actor = find(order->actors_by_id, id_pair(thread->pid, thread->tid));
        actor = actor != NULL ? actor : start_thread(order, thread, NULL);
        order->recent_actors[thread->index] = actor;
        if (actor->space != thread->space) {
            actor->space = thread->space;
            join_process(order, actor, thread->pid);
        }
    }
    return actor;
}

static void add_start(struct order *order, const struct event *event)
{
    const struct thread *thread = event->thread;
    struct actor *earlier = find(order->actors_by_id, id_pair(thread->pid, thread->tid));
    if (earlier != NULL) {
        end_thread(order, earlier);
    }
    start_thread(order, thread, stamp_table_find(order->releases, event->sync->key));
    stamp_table_remove(order->releases, event->sync->key);
}

static void catch_up(struct order *order, struct actor *actor)
{
    for (guint i = 0; i < order->actors->len; i++) {
        struct stamp past = end_epoch(order->actors->pdata[i]);
        past.clock = NULL;
        clock_learn(&order->clocks, &actor->known, &past);
    }
    actor->learned_epoch = actor->now.epoch;
}

static void pass_barrier(struct order *order, struct actor *actor, const struct sync *sync)
{
    struct barrier *barrier = find(order->barriers, sync->key);
    if (barrier == NULL) {
        barrier = g_new0(struct barrier, 1);
        g_hash_table_insert(order->barriers, as_pointer(sync->key), barrier);
    }
    if (sync->operation == SYNC_ARRIVE) {
        release(order, actor, &barrier->arrived);
        actor->barrier_round = barrier->round + 1;
        return;
    }
    if (actor->barrier_round == 0 || actor->barrier_round > barrier->round) {
        stamp_set(&order->clocks, &barrier->passed, barrier->arrived);
        barrier->round++;
    }
    actor->barrier_round = 0;
    acquire(order, actor, &barrier->passed);
}

static void reset(struct order *order, const struct sync *sync)
{
    /* The last thread to leave a barrier or a wait may log that after another has destroyed it. */
    if (sync->primitive != PRIMITIVE_BARRIER && sync->primitive != PRIMITIVE_CONDITION) {
        stamp_table_remove(order->releases, sync->key);
        stamp_table_remove(order->read_releases, sync->key);
    }
}

void order_add(struct order *order, const struct event *event)
{
    const struct sync *sync = event->sync;
    if (sync->operation == SYNC_START) {
        add_start(order, event);
        return;
    }
    struct actor *actor = order_actor(order, event->thread);
    switch (sync->operation) {
    case SYNC_LOCK:
    case SYNC_READ_LOCK:
    case SYNC_ACQUIRE:
        acquire(order, actor, stamp_table_find(order->releases, sync->key));
        if (sync->operation == SYNC_LOCK && sync->primitive == PRIMITIVE_RWLOCK) {
            acquire(order, actor, stamp_table_find(order->read_releases, sync->key));
        }
        break;
    case SYNC_UNLOCK:
    case SYNC_RELEASE:
    case SYNC_CREATE:
        release_key(order, actor, order->releases, sync->key);
        break;
    case SYNC_READ_UNLOCK:
        release_key(order, actor, order->read_releases, sync->key);
        break;
    case SYNC_EXCHANGE:
        exchange(order, actor, sync->key);
        break;
    case SYNC_RESET:
        reset(order, sync);
        break;
    case SYNC_ARRIVE:
    case SYNC_DEPART:
        pass_barrier(order, actor, sync);
        break;
    case SYNC_END:
        release_key(order, actor, order->releases, sync->key);
        end_thread(order, actor);
        break;
    case SYNC_JOIN:
        if (sync->primitive == PRIMITIVE_PROCESS) {
            join_process(order, actor, sync->address);
        } else {
            acquire(order, actor, stamp_table_find(order->releases, sync->key));
        }
        break;
    case SYNC_CATCH_UP:
        catch_up(order, actor);
        break;
    default:
        break;
    }
}

/* Processes may map a shared object at different addresses. */
static uint64_t key_of(const struct event *access)
{
    return access->object->shared ? SYNC_KEY_HASHED | id_pair(access->object->index, access->offset)
                                  : sync_private_key(access->thread->space, event_address(access));
}

void order_acquire(struct order *order, struct actor *actor, const struct event *access)
{
    acquire(order, actor, stamp_table_find(order->releases, key_of(access)));
}

void order_release(struct order *order, struct actor *actor, const struct event *access)
{
    release_key(order, actor, order->releases, key_of(access));
}

bool order_is_approximate(const struct order *order)
{
    return order->has_taken_slots || order->clocks.merged_uses != 0;
}
