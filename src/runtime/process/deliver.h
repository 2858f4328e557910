/* Doing for the program what the kernel would do with its signal. These run in the handler, on its context. */
#ifndef ICHNAEA_RUNTIME_PROCESS_DELIVER_H
#define ICHNAEA_RUNTIME_PROCESS_DELIVER_H

#include "runtime/base/thread.h"
#include "runtime/signal/actions.h"

/* Builds the frame and points the context at the program's handler, or takes the default action. */
void deliver(struct thread *thread, siginfo_t *info, struct kernel_context *context);

/* The program's rt_sigreturn: loads the context from the frame at its rsp. */
void deliver_return(struct thread *thread, struct kernel_context *context);

#endif
