/* The order that system calls and signals give, under --locks. The rules are those of order.h. */
#ifndef ICHNAEA_RUNTIME_SYNC_SYSTEM_CALLS_H
#define ICHNAEA_RUNTIME_SYNC_SYSTEM_CALLS_H

#include "runtime/arch/syscall_call.h"
#include "runtime/base/thread.h"

/* Before and after the call that the instruction at `pc` makes. */
void sync_call_begin(struct thread *thread, const struct syscall_call *call, uintptr_t pc);
void sync_call_end(struct thread *thread, const struct syscall_call *call, uintptr_t pc);

/* The program's handler is about to run, for a signal that a process has sent. */
void sync_signal_delivered(struct thread *thread, int number);

/* A recording starts, so all that an earlier one knew of descriptors and mappings is out of date. */
void sync_calls_start(void);

#endif
