/*
 * Detaching: undoing the runtime's changes to a process, which then runs untraced.
 *
 * The first thread to learn of it sends the others the control signal. Each parks in the signal handler, where it holds
 * no lock and stands in the program's own code. Once all have, the first puts back what the runtime changed, and each
 * leaves for good. A thread that cannot come, being in vfork or on a slow disk, holds the others up only briefly: they
 * go on, and it starts a new attempt when that signal reaches it.
 */
#ifndef ICHNAEA_RUNTIME_MAIN_DETACH_H
#define ICHNAEA_RUNTIME_MAIN_DETACH_H

#include "runtime/base/thread.h"
#include "runtime/signal/actions.h"

/* In the handler, after the last contents are logged. Returns only if the attempt failed. */
void detach_now(struct thread *thread, struct kernel_context *context);

/* For a thread that has disarmed. The last one announces the detach, and none goes on before that, since a child of
 * fork would otherwise look busy for ever. */
void detach_await_others(void);

#endif
