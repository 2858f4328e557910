#include "analysis/races/lost_updates.h"

#include "analysis/hashing.h"
#include "analysis/races/update_code.h"
#include "trace/query/reader.h"

#define DOUBT_ATOMIC "the read or the store is atomic"
#define DOUBT_MOVES "the type and the source are unknown, so the read and the store could be atomic"
#define DOUBT_ORDERED "the recorded synchronisation orders all three accesses"
#define DOUBT_LOCK "a lock may be taken or released between the read and the store"
#define DOUBT_CALL "the threads may synchronise between the read and the store"
#define DOUBT_FLOW "the code does not show that the store uses what was read"
#define DOUBT_MISSING "the binary is missing or has changed, so its code could not be checked"

struct judgement {
    bool is_lost;
    const char *doubt;
};

struct known_code {
    enum code_verdict verdict;
    struct update_path path;
};

static bool ignores_reads(const struct store_profile *profile)
{
    return profile->without_read > profile->after_read || (profile->reads_vary && !profile->stores_vary);
}

/* Whether the values alone show that it adds a constant to what it read. */
static bool is_steady(const struct store_profile *profile)
{
    enum { ENOUGH = 16 };
    return profile->after_read >= ENOUGH && profile->reads_vary && !profile->steps_vary &&
           profile->first_read != profile->first_stored && !ignores_reads(profile);
}

static bool is_step(const struct lost_update *update)
{
    return update->has_values &&
           (update->overwrite.value - update->read.value == 1 || update->read.value - update->overwrite.value == 1);
}

/* The function that made the access. Inside another module it is that module's function, so that two calls into a
 * library do not count as one update. Accessors from a header count as their caller. */
static const char *acting_function(const struct stack *stack)
{
    const struct frame *user = stack_user_frame(stack);
    const struct frame *outside = stack_frame_outside_libc(stack);
    return outside != NULL && g_strcmp0(outside->module, user->module) != 0 ? outside->function : user->function;
}

static bool same_function(const struct stack *first, const struct stack *second)
{
    return first->depth > 0 && second->depth > 0 && g_strcmp0(acting_function(first), acting_function(second)) == 0;
}

/* Whether there is some sign, short of the code, that the read and the store were one update. */
static bool looks_like_update(const struct stale_store *stale)
{
    const struct lost_update *update = &stale->update;
    const bool is_reset = update->has_values && update->overwrite.value == 0;
    return stale->unordered != 0 && !ignores_reads(&stale->profile) &&
           (is_step(update) || same_function(update->lost.stack, update->overwrite.stack) ||
            (!is_reset && same_function(update->read.stack, update->overwrite.stack)));
}

static struct judgement judge_by_values(const struct stale_store *stale, struct traits *traits, const char *doubt)
{
    const struct lost_update *update = &stale->update;
    const bool is_one_line = traits_line(traits, update->read.stack) == traits_line(traits, update->overwrite.stack);
    if (is_steady(&stale->profile)) {
        return (struct judgement){true, is_one_line ? NULL : doubt};
    }
    return (struct judgement){looks_like_update(stale), doubt};
}

static struct judgement judge_by_path(const struct stale_store *stale, const struct update_path *path)
{
    const bool is_certain = path->is_tied || is_steady(&stale->profile);
    if (path->with_value != NO_PATH && is_certain) {
        /* A lock that the code itself takes counts even if some path avoids it, as after `if (threaded)`. */
        if (path->most == CROSSES_LOCK || path->with_value == CROSSES_INNER_LOCK) {
            return (struct judgement){true, DOUBT_LOCK};
        }
        /* Two threads that compute from the same value lose an update, whatever else they call meanwhile. */
        return (struct judgement){true,
                                  path->with_value == CROSSES_NOTHING || stale->overwrote_update ? NULL : DOUBT_CALL};
    }
    /* A test and then a store, as in `if (!table) table = make()`. */
    if (path->is_tied && path->least <= CROSSES_CALL && path->most != CROSSES_LOCK) {
        const bool is_proof =
            path->is_complete && path->most == CROSSES_NOTHING && stale->store_traits & TRAIT_SURELY_PLAIN;
        return (struct judgement){is_proof || looks_like_update(stale), is_proof ? NULL : DOUBT_FLOW};
    }
    const bool may_step = path->with_value != NO_PATH && is_step(&stale->update) && looks_like_update(stale);
    return (struct judgement){may_step || is_steady(&stale->profile), DOUBT_FLOW};
}

static struct judgement judge(const struct stale_store *stale, const struct known_code *code, struct traits *traits)
{
    if (code->verdict == CODE_READ && (code->path.is_complete || code->path.least != NO_PATH)) {
        return judge_by_path(stale, &code->path);
    }
    return judge_by_values(stale, traits, code->verdict == CODE_MISSING ? DOUBT_MISSING : DOUBT_FLOW);
}

static const char *final_doubt(const struct stale_store *stale, const char *doubt)
{
    if ((stale->read_traits | stale->store_traits) & TRAIT_ATOMIC) {
        return DOUBT_ATOMIC;
    }
    if (stale->unordered == 0) {
        return DOUBT_ORDERED;
    }
    const bool is_plain =
        stale->store_traits & (TRAIT_SURELY_PLAIN | TRAIT_UPDATES) || stale->update.object->class->type != NULL;
    return doubt != NULL || is_plain ? doubt : DOUBT_MOVES;
}

/* The store that an instruction lost was of another size, or its place had been forgotten. */
static void find_lost_store(struct event_reader *reader, struct lost_update *update)
{
    enum { NEAREST = 1 << 10, FARTHEST = 1 << 22 };
    const struct race_step *own = &update->overwrite;
    for (uint64_t reach = NEAREST; update->lost.thread == NULL && reach <= FARTHEST; reach <<= 4) {
        event_reader_seek(reader, own->seq - MIN(own->seq, reach));
        for (const struct event *event; (event = event_reader_next(reader)) != NULL && event->seq < own->seq;) {
            if (event->object == update->object && event->thread->tid != own->thread->tid &&
                (event->object->shared || event->thread->space == own->thread->space) &&
                ranges_overlap(event->offset, event->size, update->offset, update->size)) {
                update->lost = (struct race_step){event->seq, event->thread, event->stack, 0};
                update->has_values &=
                    event_copy_bytes(event, update->offset, MIN(update->size, sizeof update->lost.value), true,
                                     (uint8_t *)&update->lost.value);
            }
        }
    }
}

GPtrArray *lost_updates_judge(struct trace *trace, const GPtrArray *stale_stores, struct traits *traits)
{
    GPtrArray *updates = g_ptr_array_new_with_free_func(g_free);
    struct update_code *binaries = update_code_create(trace);
    struct event_reader *stores =
        event_reader_create(trace, &(struct event_filter){.kinds = 1U << EVENT_WRITE | 1U << EVENT_UPDATE});
    g_autoptr(GHashTable) known = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, g_free);
    for (guint i = 0; i < stale_stores->len; i++) {
        const struct stale_store *stale = stale_stores->pdata[i];
        struct lost_update update = stale->update;
        struct judgement judgement = {.is_lost = true};
        if (update.read.seq != update.overwrite.seq) {
            const uint64_t key = id_pair(update.read.stack->index, update.overwrite.stack->index);
            struct known_code *code = g_hash_table_lookup(known, &key);
            if (code == NULL) {
                code = g_new0(struct known_code, 1);
                code->verdict = update_code_find(binaries, update.read.stack, update.overwrite.stack, &code->path);
                g_hash_table_insert(known, g_memdup2(&key, sizeof key), code);
            }
            judgement = judge(stale, code, traits);
        }
        if (judgement.is_lost) {
            find_lost_store(stores, &update);
            update.doubt = final_doubt(stale, judgement.doubt);
            g_ptr_array_add(updates, g_memdup2(&update, sizeof update));
        }
    }
    event_reader_destroy(stores);
    update_code_destroy(binaries);
    return updates;
}

static unsigned store_hash(const void *key)
{
    const struct lost_update *update = key;
    return hash_pair((uintptr_t)update->field, update->overwrite.stack->index);
}

static int store_equal(const void *first, const void *second)
{
    const struct lost_update *a = first;
    const struct lost_update *b = second;
    return a->field == b->field && a->overwrite.stack == b->overwrite.stack;
}

GPtrArray *lost_updates_by_store(const GPtrArray *updates)
{
    GPtrArray *sums = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) set = g_hash_table_new(store_hash, store_equal);
    for (guint i = 0; i < updates->len; i++) {
        const struct lost_update *update = updates->pdata[i];
        struct lost_update *sum = g_hash_table_lookup(set, update);
        if (sum == NULL) {
            sum = g_memdup2(update, sizeof *update);
            g_ptr_array_add(sums, sum);
            g_hash_table_add(set, sum);
            continue;
        }
        const uint64_t count = sum->count + update->count;
        if (sum->doubt != NULL && update->doubt == NULL) {
            *sum = *update;
        }
        sum->count = count;
    }
    return sums;
}
