/* Switching this process's recording off and on. The guard is open. */
#ifndef ICHNAEA_RUNTIME_PROCESS_CONTROL_H
#define ICHNAEA_RUNTIME_PROCESS_CONTROL_H

#include "runtime/base/thread.h"
#include "runtime/signal/actions.h"

void control_pause(struct thread *thread);
void control_resume(struct thread *thread);

/* Logs the last contents, and lifts the guard for good. */
void control_end(struct thread *thread);

/* Call in a newly announced process. Obeys any pause or resume that was requested before it could be signalled. */
void control_catch_up(struct thread *thread);

/* After the process has ceased to be PROCESS_RUNNING: once this returns, no control signal will be sent to it. */
void control_await_senders(void);

/* Lifts the guard for good, and detaches when the thread is back in the program; false if it cannot do the latter.
 * `cause` completes "Recording stopped because". */
bool runtime_give_up(struct thread *thread, const char *cause);

#endif
