/* --break. The thread stops the process at once; the recorder then runs it alone to the program's next instruction. */
#ifndef ICHNAEA_RUNTIME_PROCESS_BREAK_H
#define ICHNAEA_RUNTIME_PROCESS_BREAK_H

#include "runtime/base/thread.h"
#include "runtime/signal/actions.h"

/* Removes patches, so that a debugger sees the program's own code. The guard is open. */
void break_prepare(void);

/* Stops the process. The signal handler calls this last. */
void break_stop(struct thread *thread);

#endif
