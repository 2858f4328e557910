#include "runtime/gate/futex.h"

#include "kernel/constants.h"
#include "runtime/core/lock.h"
#include "runtime/gate/calls.h"
#include "runtime/guard/guard.h"
#include "runtime/patch/alias_use.h"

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
    return guard_key_bits == 0 && runtime_is_threaded() &&
           (wakes(call) || operation_of(call) == FUTEX_WAIT_PRIVATE || operation_of(call) == FUTEX_WAIT_BITSET_PRIVATE);
}

static int64_t call_at(const struct syscall_call *call, intptr_t distance)
{
    const uint64_t *args = call->args;
    return gate_syscall(
        call->number, (const uint64_t[6]){args[0] + (uintptr_t)distance, args[1], args[2], args[3], args[4], args[5]});
}

static void undo_alias_at(uintptr_t word)
{
    if (alias_distance(word, 1) != 0) {
        runtime_lock();
        alias_undo(word, word + 1);
        runtime_unlock();
    }
}

int64_t on_futex(struct thread *thread, const struct syscall_call *call)
{
    if (!futex_is_movable(call)) {
        /* The other operations must find every sleeper at the word's own address. */
        if (guard_key_bits == 0 && runtime_is_threaded()) {
            undo_alias_at(call->args[0]);
            undo_alias_at(has_second_word(call) ? call->args[4] : 0);
        }
        return call_as_given(call);
    }
    const intptr_t distance = alias_enter(thread, call->args[0], sizeof(uint32_t));
    if (distance == 0 && !wakes(call)) {
        guard_open_range(thread, call->args[0], sizeof(uint32_t));
    }
    int64_t result = call_at(call, distance);
    alias_leave(thread);
    if (distance != 0 && wakes(call) && result == 0) {
        /* One of the other operations may have put a sleeper there before the page had two mappings. */
        result = call_regardless(call);
    }
    /* The mapping may be gone before the wait could be resumed, and a futex may always wake for no reason. */
    return distance != 0 && result == -EINTR && thread->signals.interrupted ? 0 : result;
}
