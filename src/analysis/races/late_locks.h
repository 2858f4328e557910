/*
 * A lock of the program's own is seen only from its first futex call, so what it guarded until then seems unordered. If
 * two threads go on to use the field at the same two lines, and are ordered every time, it is taken to explain that.
 */
#ifndef ICHNAEA_ANALYSIS_RACES_LATE_LOCKS_H
#define ICHNAEA_ANALYSIS_RACES_LATE_LOCKS_H

#include "analysis/races/table.h"

/* Removes such races from the array, and returns how many. `found_seqs` has the seq of each SYNC_FOUND, rising. */
unsigned late_locks_explain(GPtrArray *races, const GArray *found_seqs, struct trace *trace, struct field_map *fields,
                            struct traits *traits);

#endif
