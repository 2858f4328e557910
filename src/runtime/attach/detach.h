/*
 * Letting go of a process altogether.
 *
 * The first thread to hear of it summons the others. Each parks in the signal handler, where it holds no lock and
 * stands in the program's own code. Once all have, the first puts back what the runtime changed, and each leaves for
 * good. A thread that cannot come, being in vfork or on a slow disk, holds the others up only briefly: they go on, and
 * it starts a new attempt when its summons reaches it.
 */
#ifndef ICHNAEA_RUNTIME_ATTACH_DETACH_H
#define ICHNAEA_RUNTIME_ATTACH_DETACH_H

#include "runtime/core/thread.h"

/* Not in a child of vfork, nor after many failed attempts. */
bool detach_is_possible(const struct thread *thread);

/* Has the process detach as soon as the calling thread is back in the program. False if it cannot. */
bool detach_soon(struct thread *thread);

bool detach_is_due(const struct thread *thread);

/* In the handler, after the last contents are logged. Returns only if the attempt failed. */
void detach_now(struct thread *thread, struct kernel_context *context);

/* For a thread that has disarmed. The last one announces the detach, and none goes on before that, since a child of
 * fork would otherwise look busy for ever. */
void detach_await_others(void);

#endif
