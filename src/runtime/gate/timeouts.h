/* Making an interrupted call (gate/resume.h) wait only for what is left of its time. */
#ifndef ICHNAEA_RUNTIME_GATE_TIMEOUTS_H
#define ICHNAEA_RUNTIME_GATE_TIMEOUTS_H

#include "runtime/gate/calls.h"

/* Whether the next two may need to know when the call began. */
bool timeouts_may_apply(const struct syscall_call *call);

/* Takes the time that has passed off a timeout among the arguments, which may then point into thread->scratch. */
void timeouts_shorten(struct thread *thread, struct syscall_call *call);

/* Waits until a call on a socket can go on. False if it can, and otherwise `result` is set. */
bool timeouts_end_on_socket(struct thread *thread, const struct syscall_call *call, int64_t *result);

/* Goes on with a wait whose start the runtime has not seen, through restart_syscall where that is possible. */
int64_t timeouts_go_on_in_kernel(struct thread *thread, const struct syscall_call *call);

call_handler on_sleep;

#endif
