/*
 * Going on with a call that the tracer has interrupted (signal/restart.h). The program makes the call again with the
 * same arguments, and the gate takes off them the time that has passed (timeouts.h) and what has been transferred
 * (transfers.h).
 */
#ifndef ICHNAEA_RUNTIME_GATE_RESUME_H
#define ICHNAEA_RUNTIME_GATE_RESUME_H

#include "runtime/arch/syscall_call.h"
#include "runtime/base/thread.h"

/* Call before the arguments are looked at. They may then point into thread->scratch. */
void resume_begin(struct thread *thread, struct syscall_call *call);

/* Goes on with a call whose arguments cannot say how much of it is left. False if it can be made as usual. */
bool resume_specially(struct thread *thread, const struct syscall_call *call, int64_t *result);

/* Whether the call has failed with an EINTR that the program is not to see. */
static inline bool resume_was_interrupted(const struct thread *thread, const struct syscall_call *call)
{
    return call->result == -EINTR && thread->signals.interrupted;
}

/* Gives the program's result, or CALL_RESTART if the call is to go on. `restart` is signals.restart as it was before.
 */
int64_t resume_end(struct thread *thread, const struct syscall_call *call, int restart);

#endif
