/*
 * Surviving a fault in the runtime's own code. The programs that are traced often write where they should not, and the
 * trace file can be cut short under us. The runtime then says so, takes the program back to its own instructions and
 * detaches, leaving out any step that faults again.
 */
#ifndef ICHNAEA_RUNTIME_MAIN_RESCUE_H
#define ICHNAEA_RUNTIME_MAIN_RESCUE_H

#include "runtime/arch/attempt.h"
#include "runtime/base/thread.h"
#include "runtime/signal/actions.h"

/* For the handler of such a fault: sends its context to the innermost attempt, or to rescue_site. If the program cannot
 * be resumed, the process dies. */
void rescue_begin(struct thread *thread, const siginfo_t *info, struct kernel_context *context, bool nested);

/* After a failed attempt: tells the user and ends the recording. */
void rescue_disarm(struct thread *thread);

/* Runs the work as an attempt. If it faults, releases its locks and returns false. */
bool rescue_try(attempt_work *work, struct thread *thread, void *argument);

/* Called by site_failed. */
void rescue_site(struct thread *thread);

struct arrived_signal {
    siginfo_t *info;
    struct kernel_context *context;
};

/* In the handler: detaches, and has the signal happen again to the untraced program. Returns only if some thread could
 * not be reached this time, or if the process is about to die. */
void rescue_detach(struct thread *thread, struct arrived_signal *signal);

#endif
