/*
 * Points: instructions before which the runtime must run, every time.
 *
 * A point's first byte is replaced with an invalid opcode, whose trap leads to a stub. A hot point is also patched like
 * any other site, but the patcher takes that opcode for the original, so no patch that comes or goes can lose it.
 */
#ifndef ICHNAEA_RUNTIME_CODE_POINTS_H
#define ICHNAEA_RUNTIME_CODE_POINTS_H

#include "format/plan.h"
#include "runtime/code/site.h"

#include <stdbool.h>

enum escape { ESCAPE_NONE, ESCAPE_LONGJMP, ESCAPE_THROW, ESCAPE_LAND, ESCAPE_CATCH };

enum looping { LOOPING_UNKNOWN, LOOPING_NEVER, LOOPING_TO_ENTRY };

struct point {
    struct site *site;
    /* The index of the site by which a stub enters the runtime, with thread->spill at the instruction's stand-in. */
    uint32_t entry_site;
    _Atomic uint32_t traps;
    _Atomic uintptr_t stub; /* where its trap leads */
    uint8_t attempts;
    uint8_t escape;  /* enum escape */
    uint8_t looping; /* enum looping; of the function that starts here */
    bool follows_call;
    bool only_diverts;    /* it keeps a diversion in place (code/diversions.h), and the runtime need not run */
    _Atomic uint8_t sync; /* which function of sync/functions.c starts here, or 0 */
    const struct plan_item *call;
    const struct allocator_role *_Atomic allocator; /* what the function that starts here does to blocks, or NULL */
    struct probe *_Atomic probes;
    struct local_hook *_Atomic locals;
    struct point *next;
};

/* All have the guard open. */

/* The point at that instruction, which is set if need be. NULL if the code is not read-only text of a file, or the
 * instruction cannot run elsewhere. Needs the runtime lock. */
struct point *point_set(uintptr_t address);

/* Some addresses at which a point follows a call, so that a hot call needs no search. */
#define POINTS_REMEMBERED 1024U
extern _Atomic uintptr_t points_after_calls[POINTS_REMEMBERED];

bool point_ensure_after_call(uintptr_t address);

/* Sets a point where a call returns to. False if it may return there unseen. */
static inline bool point_set_after_call(uintptr_t address)
{
    return (address != 0 &&
            atomic_load_explicit(&points_after_calls[address % POINTS_REMEMBERED], memory_order_relaxed) == address) ||
           point_ensure_after_call(address);
}

/* For SIGILL at a point that no patch hides: where to go on. */
uintptr_t point_resolve_trap(struct point *point);

/* These need the runtime lock. */

/* The program is about to make the code writable or discard its pages, so it gets its own bytes back. */
void points_lift(uintptr_t start, uintptr_t end);

/* After that call, sets again the points that can be. The user is told of the rest if `may_run`. */
void points_restore(uintptr_t start, uintptr_t end, bool may_run);

/* The code is about to be unmapped. */
void points_unmapping(uintptr_t start, uintptr_t end);

/* Withdraws every point, which restores the code. */
void points_undo_all(void);

#endif
