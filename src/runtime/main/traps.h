/* The signals that the runtime causes on purpose, in the program's code: the guard's, the gate's and the patches'. */
#ifndef ICHNAEA_RUNTIME_MAIN_TRAPS_H
#define ICHNAEA_RUNTIME_MAIN_TRAPS_H

#include "runtime/signal/actions.h"

/* True if the signal was one of those, and the context now says where to go on. The guard is open. */
bool traps_take(struct thread *thread, const siginfo_t *info, struct kernel_context *context);

/* Moves a context that stands in a stub to the program's own instruction. */
void traps_leave_stub(const struct thread *thread, struct kernel_context *context);

#endif
