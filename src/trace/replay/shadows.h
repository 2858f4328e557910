/*
 * Shadows: replay's copy of each object's contents, in each address space.
 *
 * A space is a tree from object index to shadow. Nodes and shadows are reference-counted and copied on write, so a fork
 * copies nothing, and the first change after it copies one path and one shadow. An object in shared memory has one
 * shadow for all spaces.
 */
#ifndef ICHNAEA_TRACE_REPLAY_SHADOWS_H
#define ICHNAEA_TRACE_REPLAY_SHADOWS_H

#include "base/id_map.h"
#include "trace/model/entities.h"
#include "trace/replay/transfer.h"

/* An object, with what only replay needs. */
struct tracked_object {
    struct object object;
    bool described;
    bool is_active;         /* it is in replay->active_objects */
    uint32_t shadows;       /* how many exist; 0 once every space has dropped the object */
    struct shadow *shared;  /* the one shadow of a shared object */
    uint64_t other_changes; /* stores that are not counted in `object` */
    GSList *pending_writes; /* struct pending_write */
    uint32_t pending_write_count;
};

/* It rises with every store. */
static inline uint64_t tracked_changes(const struct tracked_object *tracked)
{
    return tracked->object.writes + tracked->object.updates + tracked->other_changes;
}

struct shadow {
    uint32_t references;
    uint32_t size; /* of the object's prefix that the shadow holds */
    uint32_t pauses;
    struct tracked_object *tracked;
    uint8_t *bytes;   /* padded to whole words */
    uint8_t *unknown; /* a flag for each of `bytes`; NULL if all are known */
};

#define SHADOW_CACHE_SLOTS 2048U

struct shadow_slot {
    uint64_t key; /* id_pair(space, object id), or 0 */
    struct shadow *shadow;
    bool owned; /* the shadow may be changed in place, with no copy */
};

struct shadows {
    struct id_map spaces;
    uint64_t copy_budget; /* bytes that may still be copied, which bounds the cost of a hostile trace */
    struct shadow_slot cache[SHADOW_CACHE_SLOTS];
};

void shadows_deinit(struct shadows *shadows);

void shadows_fork(struct shadows *shadows, uint32_t parent, uint32_t child);
void shadows_drop_space(struct shadows *shadows, uint32_t space);

/* `objects` is the table of struct tracked_object. */
void shadows_transfer(struct shadows *shadows, struct transfer *transfer, const GPtrArray *objects);

/* NULL if the space does not hold the object. */
struct shadow *shadows_find(struct shadows *shadows, uint32_t space, struct tracked_object *tracked);
/* The same, ready to be changed. */
struct shadow *shadows_own(struct shadows *shadows, uint32_t space, struct tracked_object *tracked);
/* The same, after making the space hold the object if need be. */
struct shadow *shadows_hold(struct shadows *shadows, uint32_t space, struct tracked_object *tracked);
void shadows_drop(struct shadows *shadows, uint32_t space, struct tracked_object *tracked);

static inline size_t shadow_slot_index(uint32_t space, uint32_t id)
{
    return (id + space * 67) % SHADOW_CACHE_SLOTS;
}

/* The cache's slot for that space and object id, or NULL on a miss. */
static inline const struct shadow_slot *shadows_recent(const struct shadows *shadows, uint32_t space, uint32_t id)
{
    const struct shadow_slot *slot = &shadows->cache[shadow_slot_index(space, id)];
    return slot->key == id_pair(space, id) && slot->shadow != NULL ? slot : NULL;
}

/* Replaces the shadow's contents and size. */
void shadow_restart(struct shadow *shadow, const uint8_t *bytes, uint32_t size);
/* These ignore what lies beyond the prefix. */
void shadow_store(struct shadow *shadow, uint32_t offset, const uint8_t *bytes, uint32_t size);
void shadow_forget(struct shadows *shadows, struct shadow *shadow, uint32_t offset, uint32_t size);

static inline bool shadow_knows(const struct shadow *shadow, uint64_t offset)
{
    return offset < shadow->size && (shadow->unknown == NULL || !shadow->unknown[offset]);
}

/* Whether it knows the whole range, and has exactly those bytes there. */
bool shadow_matches(const struct shadow *shadow, uint32_t offset, const uint8_t *bytes, uint32_t size);

#endif
