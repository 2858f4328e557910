/* The part of a thread's block that returns.h works on. */
#ifndef ICHNAEA_RUNTIME_TIMELINE_RETURNS_STATE_H
#define ICHNAEA_RUNTIME_TIMELINE_RETURNS_STATE_H

#include "runtime/core/memory.h"

struct returns_state {
    struct buffer activations; /* oldest first */
    uintptr_t thrown_from;     /* rsp at the throw of an exception that is on its way, or 0 */
    uintptr_t jumping_to;      /* rsp at the target of a longjmp that is on its way, or 0 */
};

#endif
