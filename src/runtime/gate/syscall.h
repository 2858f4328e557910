/* Making the program's system calls. */
#ifndef ICHNAEA_RUNTIME_GATE_SYSCALL_H
#define ICHNAEA_RUNTIME_GATE_SYSCALL_H

#include "runtime/arch/sys.h"
#include "runtime/signal/actions.h"

#include <stdint.h>

struct thread;

/* Returns CALL_RESTART if a signal came before the call took effect: the handler sends a context that stands between
 * gate_restartable and gate_restartable_end to gate_restart.
 *
 * After a system call the processor mispredicts each return to a call that came before it, which is dear. So the way to
 * the kernel and back is made of jumps. */
ALWAYS_INLINE int64_t gate_syscall(uint64_t number, const uint64_t args[6])
{
    int64_t result;
    __asm__ volatile("lea 1f(%%rip), %%r12; jmp gate_enter_kernel; 1:"
                     : "=a"(result), "+D"(number), "+S"(args)
                     :
                     : "rcx", "rdx", "r8", "r9", "r10", "r11", "r12", "cc", "memory");
    return result;
}

extern const char gate_restartable[], gate_restartable_end[], gate_restart[];

/* Makes a 32-bit call with the program's registers. */
int64_t gate_legacy_syscall(void);

/* A clone that shares memory. The child calls clone_child_start on `child`'s stack, then leaves to the program. */
int64_t gate_clone(uint64_t number, const uint64_t args[6], struct thread *child);

/* Needs every signal blocked. */
_Noreturn void gate_exit(uint64_t number, uint64_t status);

#endif
