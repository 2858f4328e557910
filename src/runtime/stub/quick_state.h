/* What a thread has lately learned about addresses, which spares quick.c the walk through the index. */
#ifndef ICHNAEA_RUNTIME_STUB_QUICK_STATE_H
#define ICHNAEA_RUNTIME_STUB_QUICK_STATE_H

#include <stdint.h>

#define FINDINGS 128U

struct finding {
    uintptr_t address;
    uint32_t size;
    uint32_t epoch;              /* it holds while index_epoch has this value */
    const struct object *object; /* the one that the range overlaps, or NULL */
    intptr_t distance;           /* to the page's second mapping, or 0 */
};

#endif
