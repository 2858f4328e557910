/* The proof that --stall gives: another thread's conflicting access came while one was held back. */
#ifndef ICHNAEA_ANALYSIS_RACES_STALLS_H
#define ICHNAEA_ANALYSIS_RACES_STALLS_H

#include "analysis/races/table.h"

struct stall_counts {
    uint64_t held;
    uint64_t doubtful; /* accesses that met another, where both may have been atomic */
};

struct stalls;

struct stalls *stalls_create(const struct trace *trace, struct race_table *table);
void stalls_destroy(struct stalls *stalls);

/* Takes a SYNC_STALL. */
void stalls_begin(struct stalls *stalls, const struct event *stall);
/* Takes every access that can race, and every free, in order. `marks` is a set of enum byte_mark. */
void stalls_add(struct stalls *stalls, const struct event *access, struct byte_range bytes, unsigned traits,
                unsigned marks);

struct stall_counts stalls_counts(const struct stalls *stalls);

#endif
