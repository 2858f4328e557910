/*
 * --stall: holding a plain access back for a moment. The thread does nothing in that time, so nothing can order another
 * thread's access before or after its own, and one that conflicts is a race. The runtime only logs when the wait began
 * and which access it was for; the reader of the trace looks for the conflict.
 */
#ifndef ICHNAEA_RUNTIME_ACCESS_STALL_H
#define ICHNAEA_RUNTIME_ACCESS_STALL_H

#include "runtime/code/site.h"
#include "runtime/unwind/stacks.h"

/* A quick test, which is false only if stall_before would not hold this access. */
bool stall_is_due(const struct site *site, const struct stack *stack);

/* Waits if it is this access's turn, and says whether it has. The guard is closed, and the thread holds no lock. */
bool stall_before(struct thread *thread, const struct site *site);

#endif
