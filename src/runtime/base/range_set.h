/* A few ranges that cover all that were added, and more if those were many. Another thread may read a set at any time,
 * and gets some answer. */
#ifndef ICHNAEA_RUNTIME_BASE_RANGE_SET_H
#define ICHNAEA_RUNTIME_BASE_RANGE_SET_H

#include "runtime/arch/sys.h"

#define RANGE_SET_ROOM 8U

struct range_set {
    uint32_t count;
    struct range ranges[RANGE_SET_ROOM];
};

void range_set_add(struct range_set *set, uintptr_t start, uintptr_t end);

/* The least range that covers what the set has of the given one. Its end is 0 if that is nothing. */
struct range range_set_within(const struct range_set *set, uintptr_t start, uintptr_t end);

#endif
