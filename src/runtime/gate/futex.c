#include "runtime/gate/futex.h"

#include "kernel/constants.h"
#include "runtime/arch/span.h"
#include "runtime/gate/calls.h"
#include "runtime/guard/guard.h"
#include "runtime/guard/views.h"

#include <linux/futex.h>

static int operation_of(const struct syscall_call *call)
{
    return (int)call->args[1] & ~FUTEX_CLOCK_REALTIME;
}

static bool wakes(const struct syscall_call *call)
{
    return operation_of(call) == FUTEX_WAKE_PRIVATE || operation_of(call) == FUTEX_WAKE_BITSET_PRIVATE;
}

static bool has_second_word(const struct syscall_call *call)
{
    const int command = (int)call->args[1] & KERNEL_FUTEX_CMD_MASK;
    return command == FUTEX_REQUEUE || command == FUTEX_CMP_REQUEUE || command == FUTEX_WAKE_OP ||
           command == FUTEX_WAIT_REQUEUE_PI || command == FUTEX_CMP_REQUEUE_PI;
}

bool futex_is_movable(const struct syscall_call *call)
{
    return runtime_is_threaded() &&
           (wakes(call) || operation_of(call) == FUTEX_WAIT_PRIVATE || operation_of(call) == FUTEX_WAIT_BITSET_PRIVATE);
}

static int64_t call_at(const struct syscall_call *call, struct view view)
{
    const uint64_t *args = call->args;
    return gate_syscall(call->number,
                        (const uint64_t[6]){view_address(view, args[0]), args[1], args[2], args[3], args[4], args[5]});
}

int64_t on_futex(struct thread *thread, const struct syscall_call *call)
{
    if (!futex_is_movable(call)) {
        /* The other operations must find every sleeper at the word's own address. */
        if (runtime_is_threaded()) {
            guard_cancel_views(call->args[0], call->args[0] + 1);
        }
        if (runtime_is_threaded() && has_second_word(call)) {
            guard_cancel_views(call->args[4], call->args[4] + 1);
        }
        return call_as_given(call);
    }
    const struct view view = guard_acquire(thread, call->args[0], sizeof(uint32_t), wakes(call) ? 0 : SPAN_READ);
    int64_t result = call_at(call, view);
    guard_release(thread);
    if (view.distance != 0 && wakes(call) && result == 0) {
        /* One of the other operations may have put a sleeper there while the view was still in place. */
        result = call_regardless(call);
    }
    /* The view may be gone before the wait could be resumed, and a futex may always wake for no reason. */
    return view.distance != 0 && result == -EINTR && thread->signals.interrupted ? 0 : result;
}
