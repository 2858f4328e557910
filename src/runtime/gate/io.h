/* --io: the system calls on files and their names. The guard is open. */
#ifndef ICHNAEA_RUNTIME_GATE_IO_H
#define ICHNAEA_RUNTIME_GATE_IO_H

#include "runtime/arch/syscall_call.h"
#include "runtime/base/thread.h"
#include "runtime/signal/actions.h"

#include <linux/limits.h>

/* What must be learned before the call, which may close the descriptor or rename the file. */
struct io_note {
    const struct io_shape *shape; /* NULL if the call is not to be logged */
    uint64_t time;
    uint32_t object;
    char path[PATH_MAX];
    char target[PATH_MAX];
};

/* Comes after kernel_access_begin, which finds the objects in the call's buffers. */
void io_begin(struct thread *thread, struct io_note *note, const struct syscall_call *call);

/* `address` is that of the syscall instruction. */
void io_end(struct thread *thread, const struct io_note *note, const struct syscall_call *call, uintptr_t address);

#endif
