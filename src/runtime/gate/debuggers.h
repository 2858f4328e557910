/*
 * A program that uses ptrace would see the runtime's signals in its tracee, so the runtime first detaches from the
 * tracee.
 *
 * A child of vfork cannot detach, and its first signal under ptrace would stop it while its tracer still waits for it.
 * So its PTRACE_TRACEME is put off until it calls exec.
 */
#ifndef ICHNAEA_RUNTIME_GATE_DEBUGGERS_H
#define ICHNAEA_RUNTIME_GATE_DEBUGGERS_H

#include "runtime/arch/syscall_call.h"
#include "runtime/signal/actions.h"

/* Makes the postponed PTRACE_TRACEME of a child of vfork. Returns 0 once it is under ptrace, or the error with which
 * the exec would fail. */
int64_t debugger_before_exec(struct thread *thread, const struct syscall_call *call);

/* The exec has failed after all, so the child must go on without meeting the guard, a patch or the gate. */
void debugger_after_failed_exec(struct thread *thread);

#endif
