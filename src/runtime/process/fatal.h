/* Signals that end the process. It dies as the handler returns, so a core shows the program's own registers. */
#ifndef ICHNAEA_RUNTIME_PROCESS_FATAL_H
#define ICHNAEA_RUNTIME_PROCESS_FATAL_H

#include "runtime/base/thread.h"
#include "runtime/signal/actions.h"

/* Logs the last contents and the signal first. */
void fatal_end_process(struct thread *thread, const siginfo_t *info, struct kernel_context *context);

/* Takes no lock. */
void fatal_raise(struct thread *thread, const siginfo_t *info, struct kernel_context *context);

/* The second half of fatal_end_process. ichnaea.gdb stops here, where the watched pages can be read. */
void fatal_signal(struct thread *thread, const siginfo_t *info, struct kernel_context *context);

#endif
