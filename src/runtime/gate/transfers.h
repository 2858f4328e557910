/* Going on with a transfer that an interruption (gate/resume.h) has cut short. Amounts are in the call's own unit. */
#ifndef ICHNAEA_RUNTIME_GATE_TRANSFERS_H
#define ICHNAEA_RUNTIME_GATE_TRANSFERS_H

#include "runtime/arch/syscall_call.h"
#include "runtime/base/thread.h"

/* Whether the call, which has been interrupted and has a positive result, would natively have gone on and can do so
 * now. If it cannot, the user is told. */
bool transfer_can_go_on(const struct syscall_call *call);

/* Takes `done` off the front of the call's buffers. The arguments may then point into thread->scratch. */
void transfer_skip(struct thread *thread, struct syscall_call *call, uint64_t done);

#endif
