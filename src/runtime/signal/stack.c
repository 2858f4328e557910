#include "runtime/signal/stack.h"

#include "runtime/arch/signals.h"

#include <errno.h>

/* The kernel's MINSIGSTKSZ. glibc's is a function call. */
#define SMALLEST_STACK 2048U

bool signal_stack_holds(const stack_t *stack, uintptr_t rsp)
{
    return rsp - (uintptr_t)stack->ss_sp - 1 < stack->ss_size;
}

int signal_stack_state(const stack_t *stack, uintptr_t rsp)
{
    if (stack->ss_size == 0) {
        return SS_DISABLE;
    }
    return (stack->ss_flags & STACK_AUTO_DISARM) == 0 && signal_stack_holds(stack, rsp) ? SS_ONSTACK : 0;
}

int signal_stack_set(stack_t *stack, const stack_t *wanted, uintptr_t rsp)
{
    const int mode = wanted->ss_flags & ~STACK_AUTO_DISARM;
    if (signal_stack_state(stack, rsp) == SS_ONSTACK) {
        return -EPERM;
    }
    if (mode != 0 && mode != SS_DISABLE && mode != SS_ONSTACK) {
        return -EINVAL;
    }
    if (mode != SS_DISABLE && wanted->ss_size < SMALLEST_STACK) {
        return -ENOMEM;
    }
    *stack = mode == SS_DISABLE ? (stack_t){.ss_flags = wanted->ss_flags} : *wanted;
    return 0;
}
