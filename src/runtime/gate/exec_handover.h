/* The runtime's side of format/exec_request.h. The guard is open. */
#ifndef ICHNAEA_RUNTIME_GATE_EXEC_HANDOVER_H
#define ICHNAEA_RUNTIME_GATE_EXEC_HANDOVER_H

#include "format/exec_request.h"
#include "runtime/base/thread.h"

/* Has the recorder seize the calling thread. If it does not, this returns NULL, and the process's record says why. */
struct exec_request *handover_request(struct thread *thread);

/* After an exec that has returned: makes the recorder let go. */
void handover_withdraw(struct exec_request *request);

#endif
