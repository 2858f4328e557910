/* Switching this process's recording off and on. The guard is open. */
#ifndef ICHNAEA_RUNTIME_CORE_CONTROL_H
#define ICHNAEA_RUNTIME_CORE_CONTROL_H

#include "runtime/core/thread.h"

void control_pause(struct thread *thread);
void control_resume(struct thread *thread);

/* For the control signal, in the handler: does what the trace's header asks. */
void control_obey(struct thread *thread, struct kernel_context *context);

/* Lifts the guard for good, and lets the program go on. `cause` completes "Recording stopped because". */
void runtime_give_up(struct thread *thread, const char *cause);

#endif
