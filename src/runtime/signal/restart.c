#include "runtime/signal/restart.h"

#include "kernel/calls.h"
#include "kernel/constants.h"
#include "runtime/guard/program_memory.h"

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

_Atomic uint32_t displaced_sleeps;

uint32_t restart_end_sleep(struct thread *thread)
{
    const uint32_t state = atomic_exchange(&thread->sleep.state, SLEEP_NONE);
    if (unlikely(state == SLEEP_DISPLACED)) {
        displaced_sleeps--;
    }
    return state;
}

bool restart_give_remainder(const struct thread *thread)
{
    const struct thread_signals *signals = &thread->signals;
    return !signals->has_remainder || signals->remainder_place == 0 ||
           program_write(signals->remainder_place, &signals->remainder, sizeof signals->remainder) ==
               sizeof signals->remainder;
}

bool restart_settle(struct thread *thread, struct kernel_context *context)
{
    if (thread->signals.restart == 0) {
        return false;
    }
    restart_give_remainder(thread);
    thread->signals.has_remainder = false;
    const uint32_t state = restart_end_sleep(thread);
    const bool has_result = state >= SLEEP_WOKEN || thread->signals.call_done != 0;
    if (has_result) {
        context->rax = state >= SLEEP_WOKEN ? state - SLEEP_WOKEN : thread->signals.call_done;
        context->rip += SYSCALL_SIZE;
        thread->signals.restart = 0;
    }
    return has_result;
}

void restart_meet_handler(struct thread *thread, struct kernel_context *context, const struct kernel_action *action)
{
    const int code = thread->signals.restart;
    if (restart_settle(thread, context)) {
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
