/* Notes that a run of `hunt` asked for a terminal in vain, which may be why it did not get as far as its crash. */
#ifndef ICHNAEA_RUNTIME_GATE_TERMINAL_H
#define ICHNAEA_RUNTIME_GATE_TERMINAL_H

#include "runtime/arch/syscall_call.h"
#include "runtime/base/thread.h"

/* These take a call that has failed with `result`. */
void terminal_note_ioctl(struct thread *thread, const struct syscall_call *call, int64_t result);
void terminal_note_open(const struct syscall_call *call, int64_t result);

#endif
