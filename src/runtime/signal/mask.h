/* The thread's real signal mask, and the reserved signals for which the runtime emulates being blocked and pending. */
#ifndef ICHNAEA_RUNTIME_SIGNAL_MASK_H
#define ICHNAEA_RUNTIME_SIGNAL_MASK_H

#include "runtime/base/thread.h"
#include "runtime/signal/actions.h"

/* Saves which reserved signals the calling thread has blocked, and unblocks them in the kernel. */
void mask_take_over(struct thread *thread);

/* Blocks `signals`, and stores the mask as it was. False, with nothing changed, if a signal is already deferred. While
 * the faults are blocked, the caller must not touch the program's memory. */
bool mask_hold(struct thread *thread, uint64_t signals, uint64_t *before);
void mask_release(struct thread *thread, uint64_t before);

void pending_keep(struct thread *thread, const siginfo_t *info);

/* Takes one of `wanted` off the pending ones. NULL if there is none. */
const siginfo_t *pending_take(struct thread *thread, uint64_t wanted);

static inline uint64_t pending_due(const struct thread *thread)
{
    return thread->signals.pending & ~thread->signals.blocked;
}

/* Sends the thread the pending signals that it no longer blocks. */
void pending_raise(struct thread *thread);

void signal_send_to_self(const struct thread *thread, const siginfo_t *info);

#endif
