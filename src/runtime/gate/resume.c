#include "runtime/gate/resume.h"

#include "kernel/constants.h"
#include "runtime/gate/timeouts.h"
#include "runtime/gate/transfers.h"
#include "runtime/signal/restart.h"

#include <linux/futex.h>

/* Any time but 0 says that the runtime has seen the call begin, and reading the clock would slow every call. */
#define CALL_HAS_NO_TIMEOUT 1U

void resume_begin(struct thread *thread, struct syscall_call *call)
{
    struct thread_signals *signals = &thread->signals;
    signals->interrupted = signals->was_rewound = false;
    thread->kernel_views.has_changed = false;
    if (likely(signals->restart == 0)) {
        signals->call_began = timeouts_may_apply(call) ? cpu_ticks() : CALL_HAS_NO_TIMEOUT;
        signals->call_done = 0;
        signals->has_remainder = false;
    } else if (signals->call_done != 0) {
        transfer_skip(thread, call, signals->call_done);
    } else {
        timeouts_shorten(thread, call);
    }
}

bool resume_specially(struct thread *thread, const struct syscall_call *call, int64_t *result)
{
    const struct thread_signals *signals = &thread->signals;
    if (unlikely(signals->restart == RESTART_REMAINDER) && signals->call_began == 0) {
        *result = timeouts_go_on_in_kernel(thread, call);
        return true;
    }
    return unlikely(signals->restart == RESTART_IF_UNHANDLED) && timeouts_end_on_socket(thread, call, result);
}

/* A wait for a lock with priority inheritance is never cut short by a handler. */
static bool can_fail_with_eintr(const struct syscall_call *call)
{
    const int command = (int)call->args[1] & KERNEL_FUTEX_CMD_MASK;
    return call->number != SYS_futex || command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET;
}

int64_t resume_end(struct thread *thread, const struct syscall_call *call, int restart)
{
    struct thread_signals *signals = &thread->signals;
    if (call->result == CALL_RESTART) {
        const bool was_waiting = signals->interrupted && signals->was_rewound && can_fail_with_eintr(call);
        signals->restart = restart == 0 && was_waiting ? RESTART_IF_ASKED : restart;
        return CALL_RESTART;
    }
    if (unlikely(resume_was_interrupted(thread, call))) {
        /* After a detach, the kernel must not go on with the address of a view. */
        const bool is_stale = thread->kernel_views.has_changed && !signals->has_remainder;
        signals->restart = is_stale ? RESTART_IF_UNHANDLED : restart_code_for(call);
        return CALL_RESTART;
    }
    signals->restart = 0;
    if (likely(!signals->interrupted && signals->call_done == 0)) {
        return call->result;
    }
    signals->call_done += call->result > 0 ? (uint64_t)call->result : 0;
    if (signals->interrupted && call->result > 0 && transfer_can_go_on(call)) {
        signals->restart = RESTART_IF_UNHANDLED;
        return CALL_RESTART;
    }
    return signals->call_done != 0 ? (int64_t)signals->call_done : call->result;
}
