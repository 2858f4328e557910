/*
 * Stores that overwrote what another thread had written since their own thread last read the place. lost_updates.h
 * judges which of them lost an update.
 *
 * The working tables have a fixed size, so among very many live locations a case can be forgotten, but none is reported
 * falsely for that reason.
 */
#ifndef ICHNAEA_ANALYSIS_RACES_STALE_STORES_H
#define ICHNAEA_ANALYSIS_RACES_STALE_STORES_H

#include "analysis/field_map.h"
#include "analysis/races/order.h"
#include "analysis/races/traits.h"

struct race_step {
    uint64_t seq;
    const struct thread *thread; /* NULL if the trace does not have this step */
    const struct stack *stack;
    uint64_t value; /* read or written, if the lost update has values */
};

/* The lost updates of one field by one store. The steps are those of one of them. */
struct lost_update {
    const struct field *field;
    uint64_t count;
    const struct object *object;
    uint32_t offset;
    uint32_t size;
    bool has_values;
    struct race_step read; /* the same event as `overwrite` if one instruction did both */
    struct race_step lost;
    struct race_step overwrite;
    const char *doubt; /* why it is no proof of a race; NULL if it is */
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
    bool steps_vary; /* from what was read to what was stored */
};

/* The stale stores to one field that agree in all three stacks. */
struct stale_store {
    struct lost_update update;
    uint64_t unordered; /* how many of them nothing that was recorded orders. The steps are of the first such, if any */
    bool overwrote_update; /* the other thread's store also followed a read */
    unsigned read_traits;
    unsigned store_traits;
    struct store_profile profile;
    const struct store_profile *live_profile;
};

struct stale_stores;

struct stale_stores *stale_stores_create(struct traits *traits);
void stale_stores_destroy(struct stale_stores *stale);

/* Takes every read, write and update of the objects of interest, in order. `actor` is NULL without --locks, and a read
 * needs no `fields`. */
void stale_stores_add(struct stale_stores *stale, const struct event *access, const struct field_set *fields,
                      const struct actor *actor);

/* Of struct stale_store, in order of first occurrence. */
const GPtrArray *stale_stores_finish(struct stale_stores *stale);

#endif
