/*
 * Making another process of this recording detach, before the program attaches to it.
 *
 * The caller is about to use ptrace on it, and so may do that first. That finds the target in any PID namespace, and
 * lets one that is stopped run through the runtime's code, and no further.
 */
#ifndef ICHNAEA_RUNTIME_PROCESS_REMOTE_H
#define ICHNAEA_RUNTIME_PROCESS_REMOTE_H

#include "runtime/base/thread.h"

/* Completes "Recording stopped because". */
#define DEBUGGER_CAUSE "the program put it under ptrace or opened its /proc/PID/mem, and would have seen Ichnaea there"

/* False if the runtime stays in the process that has thread `tid`. */
bool remote_detach(const struct thread *thread, uint32_t tid);

#endif
