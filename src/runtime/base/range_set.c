#include "runtime/base/range_set.h"

void range_set_add(struct range_set *set, uintptr_t start, uintptr_t end)
{
    struct range *nearest = NULL;
    uintptr_t least_gap = UINTPTR_MAX;
    for (struct range *range = set->ranges; range != set->ranges + set->count; range++) {
        const uintptr_t later_start = max_u64(start, range->start);
        const uintptr_t gap = later_start - min_u64(later_start, min_u64(end, range->end));
        nearest = gap < least_gap ? range : nearest;
        least_gap = min_u64(gap, least_gap);
    }
    if (nearest != NULL && (least_gap == 0 || set->count == RANGE_SET_ROOM)) {
        *nearest = (struct range){min_u64(start, nearest->start), max_u64(end, nearest->end)};
    } else {
        set->ranges[set->count++] = (struct range){start, end};
    }
}

struct range range_set_within(const struct range_set *set, uintptr_t start, uintptr_t end)
{
    struct range within = {.start = UINTPTR_MAX};
    for (uint32_t i = 0; i < min_u64(set->count, RANGE_SET_ROOM); i++) {
        const struct range part = {max_u64(start, set->ranges[i].start), min_u64(end, set->ranges[i].end)};
        if (part.start < part.end) {
            within = (struct range){min_u64(within.start, part.start), max_u64(within.end, part.end)};
        }
    }
    return within;
}
