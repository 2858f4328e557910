/* What heap/ keeps for each thread. */
#ifndef ICHNAEA_RUNTIME_HEAP_STATE_H
#define ICHNAEA_RUNTIME_HEAP_STATE_H

#include "runtime/core/memory.h"

struct thread_heap {
    struct site_memo *site_memo;
    struct buffer resized; /* struct object: those that were in the block that realloc has in hand */
    uint32_t pool_depth;   /* how many marked allocators are on the stack */
};

#endif
