/*
 * What the kernel reads and writes in one system call. A call may block, so it holds no lock: the old bytes are kept at
 * its entry, which is when its reads are timed, and its writes are timed at its return.
 */
#ifndef ICHNAEA_RUNTIME_GATE_KERNEL_ACCESS_H
#define ICHNAEA_RUNTIME_GATE_KERNEL_ACCESS_H

#include "runtime/gate/shapes.h"
#include "runtime/signal/actions.h"
#include "runtime/unwind/stacks.h"

struct kernel_access {
    struct syscall_call call;
    uintptr_t address;   /* of the instruction */
    uint64_t generation; /* the registry's, at entry */
    uint64_t entry_time;
    const struct stack *stack;
    struct range written; /* covers all that it has written */
    enum call_knowledge knowledge;
    bool may_reach_object; /* in a way that the table does not describe */
    bool is_compared;
    bool goes_on; /* set by the caller: it has failed with an EINTR that the program will not see */
};

/* Call with the number and the arguments filled in, and again once there is a result. The guard is open. */
void kernel_access_begin(struct thread *thread, struct kernel_access *access, uintptr_t address);
void kernel_access_end(struct thread *thread, struct kernel_access *access);

#endif
