/* The access that a thread is in the middle of. touch.h has the functions. */
#ifndef ICHNAEA_RUNTIME_OBJECTS_TOUCH_STATE_H
#define ICHNAEA_RUNTIME_OBJECTS_TOUCH_STATE_H

#include "runtime/core/memory.h"

/* Sets of line locks, a bit for each. */
struct line_set {
    uint64_t own;
    uint64_t shared;
};

struct touch_state {
    struct line_set held;
    bool has_followups;
    bool at_break;           /* a write has just matched --break */
    struct buffer spans;     /* struct span */
    struct buffer pieces;    /* struct piece */
    struct buffer contents;  /* the pieces' old bytes */
    struct buffer followups; /* objects to attend to once the locks are released */
};

#endif
