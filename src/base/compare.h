/* For the comparators of sorts and searches. */
#ifndef ICHNAEA_BASE_COMPARE_H
#define ICHNAEA_BASE_COMPARE_H

#include <stdint.h>

/* Negative, 0 or positive, as `left` is below, equal to or above `right`. Not for signed numbers. */
static inline int compare_numbers(uint64_t left, uint64_t right)
{
    return (left > right) - (left < right);
}

#endif
