#include "analysis/races/stale_stores.h"

#include "analysis/hashing.h"
#include "base/packing.h"

enum { THREAD_SLOTS = 1 << 12, STORE_SLOTS = 1 << 12, WIDEST_UPDATE = 8 };

/* The last access of some sort to one place in one copy of an object. */
struct place {
    uint64_t copy;
    uint32_t offset;
    uint16_t size; /* longer accesses match no place */
    bool followed_read;
    uint32_t owner;
    struct race_step step;
    struct moment moment;
};

struct stale_stores {
    struct traits *traits;
    GPtrArray *list;
    GHashTable *set;
    uint64_t last_wide_read[THREAD_SLOTS];
    struct store_profile profiles[STORE_SLOTS];
    struct place changes[PLACE_SLOTS];
    struct place reads[PLACE_SLOTS]; /* one for each thread */
};

static unsigned update_hash(const void *key)
{
    const struct lost_update *update = key;
    return hash_pair((uintptr_t)update->field + (uintptr_t)update->lost.stack,
                     id_pair(update->read.stack->index, update->overwrite.stack->index));
}

static int update_equal(const void *first, const void *second)
{
    const struct lost_update *a = first;
    const struct lost_update *b = second;
    return a->field == b->field && a->overwrite.stack == b->overwrite.stack && a->read.stack == b->read.stack &&
           a->lost.stack == b->lost.stack;
}

struct stale_stores *stale_stores_create(struct traits *traits)
{
    struct stale_stores *stale = g_new0(struct stale_stores, 1);
    stale->traits = traits;
    stale->list = g_ptr_array_new_with_free_func(g_free);
    stale->set = g_hash_table_new(update_hash, update_equal);
    return stale;
}

void stale_stores_destroy(struct stale_stores *stale)
{
    g_ptr_array_unref(stale->list);
    g_hash_table_unref(stale->set);
    g_free(stale);
}

static bool has_values(const struct event *access)
{
    return access->size <= WIDEST_UPDATE && access->kept == access->size && access->after != NULL;
}

static inline uint64_t value_of(const struct event *access, const uint8_t *bytes)
{
    return has_values(access) && bytes != NULL ? load_small(bytes, access->size) : 0;
}

static inline struct race_step step_of(const struct event *access, const uint8_t *bytes)
{
    return (struct race_step){access->seq, access->thread, access->stack, value_of(access, bytes)};
}

/* A goroutine may change threads between its read and its store. */
static uint32_t owner_of(const struct event *access)
{
    return access->goroutine > 1 ? (uint32_t)access->goroutine | 1U << 31 : access->thread->tid;
}

static inline void set_place(struct place *place, const struct event *access, const struct actor *actor)
{
    place->copy = event_copy(access);
    place->offset = access->offset;
    place->owner = owner_of(access);
    place->size = access->size <= UINT16_MAX ? (uint16_t)access->size : 0;
    place->step = step_of(access, access->after);
    if (actor != NULL) {
        place->moment = actor->now;
    }
}

static bool is_place_of(const struct place *place, const struct event *access)
{
    return place->copy == event_copy(access) && place->offset == access->offset && place->size == access->size;
}

static struct place *read_slot(struct stale_stores *stale, const struct event *access, uint32_t offset)
{
    return &stale->reads[place_slot(event_copy(access), offset, owner_of(access))];
}

static struct stale_store *add_stale(struct stale_stores *stale, const struct event *store, const struct field *field,
                                     const struct race_step steps[2], bool is_ordered)
{
    const struct lost_update update = {.field = field,
                                       .object = store->object,
                                       .offset = store->offset,
                                       .size = store->size,
                                       .has_values = has_values(store),
                                       .read = steps[0],
                                       .lost = steps[1],
                                       .overwrite = step_of(store, store->after)};
    struct stale_store *found = g_hash_table_lookup(stale->set, &update);
    if (found == NULL) {
        struct event read = *store;
        read.kind = update.read.seq == store->seq ? store->kind : EVENT_READ;
        read.stack = update.read.stack;
        found = g_new(struct stale_store, 1);
        *found = (struct stale_store){.update = update,
                                      .read_traits = traits_of(stale->traits, &read),
                                      .store_traits = traits_of(stale->traits, store)};
        g_ptr_array_add(stale->list, found);
        g_hash_table_add(stale->set, found);
    }
    const uint64_t count = found->update.count + 1;
    if (!is_ordered && found->unordered++ == 0) {
        found->update = update;
    }
    found->update.count = count;
    return found;
}

static const struct store_profile *update_profile(struct stale_stores *stale, const struct event *store,
                                                  const struct race_step *read)
{
    struct store_profile *profile =
        &stale->profiles[hash_pair(store->stack->index, store->thread->index) % STORE_SLOTS];
    if (profile->stack != store->stack || profile->thread != store->thread) {
        *profile = (struct store_profile){.stack = store->stack, .thread = store->thread};
    }
    const uint64_t stored = value_of(store, store->after);
    if (read == NULL) {
        profile->without_read++;
    } else if (profile->after_read++ == 0) {
        profile->first_read = read->value;
        profile->first_stored = stored;
    } else {
        profile->reads_vary |= read->value != profile->first_read;
        profile->stores_vary |= stored != profile->first_stored;
        profile->steps_vary |= stored - read->value != profile->first_stored - profile->first_read;
    }
    return profile;
}

static bool is_by_program(const struct event *store)
{
    return store->via == ACCESS_VIA_CPU && (store->stack->depth == 0 || !store->stack->frames[0]->in_libc);
}

static void add_store(struct stale_stores *stale, const struct event *store, const struct field *field,
                      const struct actor *actor)
{
    struct place *change = &stale->changes[place_slot(event_copy(store), store->offset, 0)];
    struct place *read = read_slot(stale, store, store->offset);
    const bool changed_by_other = is_place_of(change, store) && change->owner != owner_of(store);
    const bool after_read = is_place_of(read, store) && read->owner == owner_of(store) &&
                            read->step.seq > stale->last_wide_read[owner_of(store) % THREAD_SLOTS];
    if (store->loaded != NULL && (store->flags & EVENT_ATOMIC) == 0) {
        const struct race_step lost = changed_by_other ? change->step : (struct race_step){0};
        add_stale(stale, store, field, (struct race_step[]){step_of(store, store->loaded), lost}, false);
    } else if (store->kind == EVENT_WRITE) {
        const struct store_profile *profile = update_profile(stale, store, after_read ? &read->step : NULL);
        if (after_read && changed_by_other && change->step.seq > read->step.seq &&
            !(has_values(store) && value_of(store, store->before) == read->step.value) && is_by_program(store)) {
            const bool is_ordered =
                actor != NULL && actor->now.epoch != read->moment.epoch && actor_follows(actor, change->moment);
            struct stale_store *found =
                add_stale(stale, store, field, (struct race_step[]){read->step, change->step}, is_ordered);
            found->overwrote_update |= change->followed_read;
            found->profile = *profile;
            found->live_profile = profile;
        }
    }
    if (after_read) {
        read->copy = 0;
    }
    if (!has_values(store) || value_of(store, store->before) != value_of(store, store->after)) {
        set_place(change, store, actor);
        change->followed_read = after_read || store->kind == EVENT_UPDATE;
    }
}

static void add_read(struct stale_stores *stale, const struct event *read, const struct actor *actor)
{
    /* A wide read may have reloaded any value, so the thread's earlier reads no longer count as stale. */
    if (read->size > WIDEST_UPDATE) {
        stale->last_wide_read[owner_of(read) % THREAD_SLOTS] = read->seq;
        return;
    }
    if (read->size == WIDEST_UPDATE) {
        read_slot(stale, read, read->offset + WIDEST_UPDATE / 2)->copy = 0;
    }
    set_place(read_slot(stale, read, read->offset), read, actor);
}

void stale_stores_add(struct stale_stores *stale, const struct event *access, const struct field_set *fields,
                      const struct actor *actor)
{
    if (access->kind == EVENT_READ) {
        add_read(stale, access, actor);
    } else {
        add_store(stale, access, fields->fields[0].field, actor);
    }
}

const GPtrArray *stale_stores_finish(struct stale_stores *stale)
{
    for (guint i = 0; i < stale->list->len; i++) {
        struct stale_store *found = stale->list->pdata[i];
        const struct store_profile *live = found->live_profile;
        if (live != NULL && live->stack == found->profile.stack && live->thread == found->profile.thread) {
            found->profile = *live;
        }
    }
    return stale->list;
}
