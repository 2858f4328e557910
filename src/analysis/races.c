#include "analysis/races.h"

#include "analysis/hashing.h"

enum { SLOTS = 1 << 17, THREAD_SLOTS = 1 << 12, STORE_SLOTS = 1 << 12, WIDEST_UPDATE = 8 };

/* The last access of some sort to one place in one copy of an object. */
struct place {
    uint64_t copy;
    uint32_t offset;
    uint32_t size;
    struct race_step step;
};

struct field_writer {
    uint64_t copy;
    uint32_t offset;
    bool all_atomic;
    const struct field *field;
    const struct thread *thread;
};

/* The history of one store instruction in one thread. It tells a store that computes from what was read from one that
 * ignores it. */
struct store_profile {
    const struct stack *stack;
    const struct thread *thread;
    uint64_t without_read; /* times with no read before it */
    uint64_t after_read;
    uint64_t first_read;
    uint64_t first_stored;
    bool reads_vary;
    bool stores_vary;
};

struct candidate {
    struct lost_update update;
    bool certain;
    struct store_profile profile; /* as last seen */
    const struct store_profile *live_profile;
};

struct races {
    GPtrArray *shared;
    GHashTable *shared_by_field;
    GPtrArray *candidates;
    GHashTable *candidate_set;
    uint64_t last_wide_read[THREAD_SLOTS];
    struct store_profile profiles[STORE_SLOTS];
    struct field_writer writers[SLOTS];
    struct place changes[SLOTS];
    struct place reads[SLOTS]; /* one for each thread */
};

static void shared_field_destroy(void *data)
{
    g_hash_table_unref(((struct shared_field *)data)->threads);
    g_free(data);
}

static unsigned candidate_hash(const void *key)
{
    const struct lost_update *update = key;
    return hash_pair((uintptr_t)update->field, update->overwrite.stack->index);
}

static int candidate_equal(const void *first, const void *second)
{
    const struct lost_update *a = first;
    const struct lost_update *b = second;
    return a->field == b->field && a->overwrite.stack == b->overwrite.stack;
}

struct races *races_create(void)
{
    struct races *races = g_new0(struct races, 1);
    races->shared = g_ptr_array_new_with_free_func(shared_field_destroy);
    races->shared_by_field = g_hash_table_new(NULL, NULL);
    races->candidates = g_ptr_array_new_with_free_func(g_free);
    races->candidate_set = g_hash_table_new(candidate_hash, candidate_equal);
    return races;
}

void races_destroy(struct races *races)
{
    g_ptr_array_unref(races->shared);
    g_hash_table_unref(races->shared_by_field);
    g_ptr_array_unref(races->candidates);
    g_hash_table_unref(races->candidate_set);
    g_free(races);
}

/* Neighbouring offsets get neighbouring slots, so the places in one small object never evict each other. */
static uint32_t slot_of(uint64_t copy, uint32_t offset, uint32_t salt)
{
    return (hash_pair(copy, salt) + offset) % SLOTS;
}

static void note_second_writer(struct races *races, const struct field_writer *writer, const struct event *store)
{
    struct shared_field *shared = g_hash_table_lookup(races->shared_by_field, writer->field);
    if (shared == NULL) {
        shared = g_new(struct shared_field, 1);
        *shared = (struct shared_field){.field = writer->field,
                                        .threads = g_hash_table_new(NULL, NULL),
                                        .all_atomic = true,
                                        .first_seq = store->seq};
        g_ptr_array_add(races->shared, shared);
        g_hash_table_insert(races->shared_by_field, (void *)writer->field, shared);
    }
    shared->all_atomic &= writer->all_atomic;
    g_hash_table_add(shared->threads, (void *)writer->thread);
    g_hash_table_add(shared->threads, (void *)store->thread);
}

static void note_writers(struct races *races, const struct event *store, const struct field_set *fields)
{
    const uint64_t copy = event_copy(store);
    for (uint32_t i = 0; i < fields->count; i++) {
        const struct touched_field *touched = &fields->fields[i];
        const uint32_t offset = touched->has_no_offset ? store->offset : touched->offset;
        struct field_writer *writer = &races->writers[slot_of(copy, offset, (uint32_t)(uintptr_t)touched->field)];
        if (writer->copy != copy || writer->offset != offset || writer->field != touched->field) {
            *writer = (struct field_writer){copy, offset, true, touched->field, store->thread};
        }
        writer->all_atomic &= (store->flags & EVENT_ATOMIC) != 0;
        if (writer->thread->tid != store->thread->tid) {
            note_second_writer(races, writer, store);
            writer->thread = store->thread;
        }
    }
}

static bool has_values(const struct event *access)
{
    return access->size <= WIDEST_UPDATE && access->kept == access->size && access->after != NULL;
}

static struct race_step step_of(const struct event *access, const uint8_t *bytes)
{
    uint64_t value = 0;
    if (has_values(access) && bytes != NULL) {
        /* Constant sizes make the usual copies single loads. */
        if (access->size == sizeof(uint64_t)) {
            memcpy(&value, bytes, sizeof(uint64_t));
        } else if (access->size == sizeof(uint32_t)) {
            memcpy(&value, bytes, sizeof(uint32_t));
        } else {
            memcpy(&value, bytes, access->size);
        }
    }
    return (struct race_step){access->seq, access->thread, access->stack, value};
}

static bool is_place_of(const struct place *place, const struct event *access)
{
    return place->copy == event_copy(access) && place->offset == access->offset && place->size == access->size;
}

static struct place *read_slot(struct races *races, const struct event *access, uint32_t offset)
{
    return &races->reads[slot_of(event_copy(access), offset, access->thread->index)];
}

static struct candidate *add_candidate(struct races *races, const struct event *store, const struct field_set *fields,
                                       struct race_step read, struct race_step lost)
{
    const struct lost_update update = {.field = fields->fields[0].field,
                                       .object = store->object,
                                       .offset = store->offset,
                                       .size = store->size,
                                       .has_values = has_values(store),
                                       .read = read,
                                       .lost = lost,
                                       .overwrite = step_of(store, store->after)};
    struct candidate *candidate = g_hash_table_lookup(races->candidate_set, &update);
    if (candidate == NULL) {
        candidate = g_new0(struct candidate, 1);
        candidate->update = update;
        g_ptr_array_add(races->candidates, candidate);
        g_hash_table_add(races->candidate_set, candidate);
    }
    candidate->update.count++;
    return candidate;
}

static const struct store_profile *update_profile(struct races *races, const struct event *store,
                                                  const struct race_step *read)
{
    struct store_profile *profile =
        &races->profiles[hash_pair(store->stack->index, store->thread->index) % STORE_SLOTS];
    if (profile->stack != store->stack || profile->thread != store->thread) {
        *profile = (struct store_profile){.stack = store->stack, .thread = store->thread};
    }
    const uint64_t stored = step_of(store, store->after).value;
    if (read == NULL) {
        profile->without_read++;
    } else if (profile->after_read++ == 0) {
        profile->first_read = read->value;
        profile->first_stored = stored;
    } else {
        profile->reads_vary |= read->value != profile->first_read;
        profile->stores_vary |= stored != profile->first_stored;
    }
    return profile;
}

static bool ignores_reads(const struct store_profile *profile)
{
    return profile->without_read > profile->after_read || (profile->reads_vary && !profile->stores_vary);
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

/* A trace shows no data flow and no locks, so ask for some sign that the read and the store were one update. */
static bool looks_like_update(const struct event *store, const struct race_step *read, const struct race_step *lost)
{
    if (store->via != ACCESS_VIA_CPU || (store->stack->depth > 0 && store->stack->frames[0]->in_libc)) {
        return false;
    }
    const uint64_t stored = step_of(store, store->after).value;
    const bool stepped = has_values(store) && (stored - read->value == 1 || read->value - stored == 1);
    const bool is_reset = has_values(store) && stored == 0;
    return stepped || same_function(lost->stack, store->stack) ||
           (!is_reset && same_function(read->stack, store->stack));
}

static void add_store(struct races *races, const struct event *store, const struct field_set *fields)
{
    struct place *change = &races->changes[slot_of(event_copy(store), store->offset, 0)];
    struct place *read = read_slot(races, store, store->offset);
    const bool changed_by_other = is_place_of(change, store) && change->step.thread != store->thread;
    const bool after_read = is_place_of(read, store) && read->step.thread == store->thread &&
                            read->step.seq > races->last_wide_read[store->thread->index % THREAD_SLOTS];
    if (store->loaded != NULL && (store->flags & EVENT_ATOMIC) == 0) {
        const struct race_step lost = changed_by_other ? change->step : (struct race_step){0};
        add_candidate(races, store, fields, step_of(store, store->loaded), lost)->certain = true;
    } else if (store->kind == EVENT_WRITE) {
        const struct store_profile *profile = update_profile(races, store, after_read ? &read->step : NULL);
        const bool restored = has_values(store) && step_of(store, store->before).value == read->step.value;
        if (after_read && changed_by_other && change->step.seq > read->step.seq && !restored &&
            looks_like_update(store, &read->step, &change->step)) {
            struct candidate *candidate = add_candidate(races, store, fields, read->step, change->step);
            candidate->profile = *profile;
            candidate->live_profile = profile;
        }
    }
    if (after_read) {
        read->copy = 0;
    }
    if (!has_values(store) || step_of(store, store->before).value != step_of(store, store->after).value) {
        *change = (struct place){event_copy(store), store->offset, store->size, step_of(store, store->after)};
    }
}

static void add_read(struct races *races, const struct event *read)
{
    /* A wide read may have reloaded any value, so the thread's earlier reads no longer count as stale. */
    if (read->size > WIDEST_UPDATE) {
        races->last_wide_read[read->thread->index % THREAD_SLOTS] = read->seq;
        return;
    }
    if (read->size == WIDEST_UPDATE) {
        read_slot(races, read, read->offset + WIDEST_UPDATE / 2)->copy = 0;
    }
    *read_slot(races, read, read->offset) =
        (struct place){event_copy(read), read->offset, read->size, step_of(read, read->before)};
}

void races_add(struct races *races, const struct event *access, const struct field_set *fields)
{
    if (access->kind == EVENT_READ) {
        add_read(races, access);
    } else if (access->kind != EVENT_UNSEEN) {
        note_writers(races, access, fields);
        add_store(races, access, fields);
    }
}

GPtrArray *races_shared_fields(const struct races *races)
{
    GPtrArray *fields = g_ptr_array_new();
    g_ptr_array_extend(fields, races->shared, NULL, NULL);
    return fields;
}

GPtrArray *races_lost_updates(const struct races *races)
{
    GPtrArray *updates = g_ptr_array_new();
    for (unsigned i = 0; i < races->candidates->len; i++) {
        struct candidate *candidate = races->candidates->pdata[i];
        const struct store_profile *live = candidate->live_profile;
        const bool is_live =
            live != NULL && live->stack == candidate->profile.stack && live->thread == candidate->profile.thread;
        if (candidate->certain || !ignores_reads(is_live ? live : &candidate->profile)) {
            g_ptr_array_add(updates, &candidate->update);
        }
    }
    return updates;
}
