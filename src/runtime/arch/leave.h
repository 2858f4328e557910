/* Returning from the runtime to the program. */
#ifndef ICHNAEA_RUNTIME_ARCH_LEAVE_H
#define ICHNAEA_RUNTIME_ARCH_LEAVE_H

/* Loads thread->regs and jumps to thread->resume, or to the trap if a signal has been deferred. The handler of a signal
 * that lands between runtime_leave and runtime_leave_end loads the registers itself. */
extern const char runtime_leave[], runtime_leave_trap[], runtime_leave_end[];

#endif
