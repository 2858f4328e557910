/*
 * The one real signal handler. It turns the guard's faults and the gate's traps into entries to the runtime, and shows
 * the program its own signals as if neither existed: one that lands inside the runtime waits until that is left, and
 * one that lands in a stub is moved to the instruction that the stub stands for.
 */
#ifndef ICHNAEA_RUNTIME_MAIN_HANDLER_H
#define ICHNAEA_RUNTIME_MAIN_HANDLER_H

#include "runtime/base/thread.h"
#include "runtime/signal/actions.h"

void signal_handler(int number, siginfo_t *info, void *context);

/* Handles a signal that interrupted the runtime. `nested` if it interrupted the handler. */
void signal_in_runtime(struct thread *thread, siginfo_t *info, struct kernel_context *context, bool nested);

#endif
