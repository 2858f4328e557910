/*
 * Vector clocks. Each thread has a slot, and counts its releases there in epochs. A clock holds, for each slot, the
 * last epoch that is known to be over.
 *
 * Clocks are shared until they change, so a release takes no copy. Those that only locks still hold have a budget.
 * Beyond it the oldest are merged into one, which can order too much but never too little.
 */
#ifndef ICHNAEA_ANALYSIS_RACES_CLOCKS_H
#define ICHNAEA_ANALYSIS_RACES_CLOCKS_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define NO_SLOT UINT32_MAX

struct clock {
    int32_t *epochs; /* NULL once it has been merged */
    uint32_t length;
    uint32_t references;
    struct clock *older; /* these two are NULL unless it is in the queue for merging */
    struct clock *newer;
};

/* A point in a thread's run, or several. All zeros is the start of time. */
struct stamp {
    struct clock *clock; /* may be NULL */
    uint32_t slot;       /* whose epoch adds to the clock; NO_SLOT if it stands for several points */
    int32_t epoch;
};

struct clocks {
    struct clock queue; /* the head of a ring */
    size_t queued_bytes;
    struct clock merged;
    uint64_t merged_uses; /* how often a thread learned from it */
};

void clocks_init(struct clocks *clocks);
void clocks_deinit(struct clocks *clocks);

/* `clock` may be NULL, but not a merged one. */
static inline int32_t clock_epoch(const struct clock *clock, uint32_t slot)
{
    return clock != NULL && slot < clock->length ? clock->epochs[slot] : 0;
}

/* Adds a stamp to a thread's clock, which is replaced if others share it. */
void clock_learn(struct clocks *clocks, struct clock **clock, const struct stamp *stamp);
/* A thread gives up its clock. */
void clock_abandon(struct clocks *clocks, struct clock **clock);

void stamp_set(struct clocks *clocks, struct stamp *stamp, struct stamp value);
void stamp_add(struct clocks *clocks, struct stamp *stamp, const struct stamp *other);

#endif
