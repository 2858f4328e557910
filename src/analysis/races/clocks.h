/*
 * Vector clocks. Each thread has a slot, and counts its releases there in epochs. A clock holds, for each slot, the
 * last epoch that is known to be over.
 *
 * Clocks are shared until they change, so a release takes no copy, and a changed clock shares the parts that stay the
 * same. Beyond a budget, the oldest clocks that only locks still hold are merged into one. That can order too much, but
 * never too little.
 */
#ifndef ICHNAEA_ANALYSIS_RACES_CLOCKS_H
#define ICHNAEA_ANALYSIS_RACES_CLOCKS_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define NO_SLOT UINT32_MAX

#define PART_SLOTS 32U

struct clock_part {
    _Alignas(16) int32_t epochs[PART_SLOTS];
    uint32_t references;
};

struct clock {
    struct clock_part **parts; /* NULL once it has been merged. A NULL part is all zeros */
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
    size_t queued;
    size_t bytes;
    struct clock merged;
    uint64_t merged_uses; /* how often a thread learned from it */
};

void clocks_init(struct clocks *clocks);
/* Stamps and clocks may be dropped before or after it. */
void clocks_deinit(struct clocks *clocks);

/* It is 0 for a clock that is NULL or merged. */
static inline int32_t clock_epoch(const struct clock *clock, uint32_t slot)
{
    const struct clock_part *part =
        clock != NULL && slot / PART_SLOTS < clock->length ? clock->parts[slot / PART_SLOTS] : NULL;
    return part != NULL ? part->epochs[slot % PART_SLOTS] : 0;
}

/* Adds a stamp to a thread's clock, which is replaced if others share it. */
void clock_learn(struct clocks *clocks, struct clock **clock, const struct stamp *stamp);
/* The same, where the stamp's clock has all that the thread's has. */
void clock_adopt(struct clocks *clocks, struct clock **clock, const struct stamp *stamp);
/* A thread gives up its clock. */
void clock_abandon(struct clocks *clocks, struct clock **clock);

void stamp_set(struct clocks *clocks, struct stamp *stamp, struct stamp value);
void stamp_add(struct clocks *clocks, struct stamp *stamp, const struct stamp *other);

#endif
