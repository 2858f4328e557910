/* What lifetimes/ keeps for each thread. */
#ifndef ICHNAEA_RUNTIME_LIFETIMES_STATE_H
#define ICHNAEA_RUNTIME_LIFETIMES_STATE_H

#include "runtime/core/memory.h"

struct thread_lifetimes {
    uintptr_t control_block;     /* where FS points; 0 unless the thread runs */
    struct buffer thread_locals; /* thread_locals.c */
    struct buffer ties;          /* frames.c */
};

#endif
