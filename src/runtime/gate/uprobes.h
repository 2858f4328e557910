/*
 * The two system calls that the kernel's own trampolines make for uprobes. It takes them only from there, so the gate
 * cannot make them. The thread goes back to the instruction with the gate off, and the trap flag brings it here again.
 */
#ifndef ICHNAEA_RUNTIME_GATE_UPROBES_H
#define ICHNAEA_RUNTIME_GATE_UPROBES_H

#include "runtime/base/thread.h"

/* Call on the gate's SIGSYS. False if the system call is not one of the two. */
bool uprobe_call_begin(struct thread *thread, const siginfo_t *info, struct kernel_context *context);

/* Call on the thread's next signal, whatever it is. True if that is our own single-step trap, which the program must
 * not see. */
bool uprobe_call_end(struct thread *thread, const siginfo_t *info, struct kernel_context *context);

#endif
