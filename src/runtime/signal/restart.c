#include "runtime/signal/restart.h"

#include "kernel/calls.h"
#include "kernel/constants.h"

#include <errno.h>
#include <linux/futex.h>
#include <string.h>
#include <time.h>

/* In restart_return.S. In between, rsp points at what iretq pops, and then at the context. */
extern const char restart_return_begin[], restart_return_end[];
#define IRET_WORDS 5

_Static_assert(offsetof(struct kernel_context, r8) == 40 && offsetof(struct kernel_context, vector_state) == 224 &&
                   offsetof(struct kernel_context, mask) == 296,
               "restart_return.S is out of date");

enum restart_code restart_code_for(const struct syscall_call *call)
{
    switch (call->number) {
    case SYS_clock_nanosleep:
        return (call->args[1] & TIMER_ABSTIME) == 0 ? RESTART_REMAINDER : RESTART_IF_UNHANDLED;
    case SYS_futex:
        return ((int)call->args[1] & KERNEL_FUTEX_CMD_MASK) == FUTEX_WAIT && call->args[3] != 0 ? RESTART_REMAINDER
                                                                                                : RESTART_IF_UNHANDLED;
    case SYS_nanosleep:
    case SYS_poll:
    case SYS_restart_syscall:
        return RESTART_REMAINDER;
    default:
        return RESTART_IF_UNHANDLED;
    }
}

bool restart_end_if_partial(struct thread *thread, struct kernel_context *context)
{
    const bool is_partial = thread->signals.restart != 0 && thread->signals.call_done != 0;
    if (is_partial) {
        context->rax = thread->signals.call_done;
        context->rip += SYSCALL_SIZE;
        thread->signals.restart = 0;
    }
    return is_partial;
}

void restart_meet_handler(struct thread *thread, struct kernel_context *context, const struct kernel_action *action)
{
    const int code = thread->signals.restart;
    if (restart_end_if_partial(thread, context)) {
        return;
    }
    thread->signals.restart = 0;
    if (code != 0 && code != RESTART_ALWAYS && (code != RESTART_IF_ASKED || (action->flags & SA_RESTART) == 0)) {
        context->rax = (uint64_t)-EINTR;
        context->rip += SYSCALL_SIZE;
    }
}

void restart_finish_return(struct kernel_context *context)
{
    if (context->rip >= (uintptr_t)restart_return_begin && context->rip < (uintptr_t)restart_return_end) {
        const struct kernel_context *target = ((const struct kernel_context *const *)context->rsp)[IRET_WORDS];
        memcpy(&context->r8, &target->r8,
               offsetof(struct kernel_context, segments) - offsetof(struct kernel_context, r8));
        context->mask = target->mask;
    }
}
