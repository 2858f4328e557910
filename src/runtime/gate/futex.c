#include "runtime/gate/futex.h"

#include "kernel/constants.h"
#include "kernel/structs.h"
#include "runtime/base/lock.h"
#include "runtime/objects/touch.h"
#include "runtime/signal/restart.h"

#include <linux/futex.h>
#include <time.h>

/* The result that a wake at that word would give the sleep, or -1 if it is not meant. */
static int result_if_woken(const struct futex_sleep *sleep, uintptr_t word, uint32_t bits)
{
    const struct kernel_futex_waitv *waiters = (const struct kernel_futex_waitv *)sleep->address;
    for (uint32_t i = 0; i < min_u64(sleep->count, KERNEL_FUTEX_WAITV_MAX); i++) {
        if (PROGRAM_VALUE(waiters[i].uaddr) == word) {
            return (int)i;
        }
    }
    return (sleep->address == word || sleep->requeued_to == word) && (sleep->bits & bits) != 0 ? 0 : -1;
}

/* Returns how many it has woken. */
static int64_t wake_displaced(uintptr_t word, uint32_t bits, int64_t most)
{
    int64_t woken = 0;
    for (struct thread *other = thread_list(); other != NULL && woken < most; other = other->next) {
        uint32_t state = SLEEP_DISPLACED;
        const int result =
            other->in_use != 0 && other->sleep.state == state ? result_if_woken(&other->sleep, word, bits) : -1;
        if (result < 0) {
            continue;
        }
        leaf_lock();
        if (atomic_compare_exchange_strong(&other->sleep.state, &state, SLEEP_WOKEN + (uint32_t)result)) {
            displaced_sleeps--;
            woken++;
            loans_interrupt(other);
        }
        leaf_unlock();
    }
    return woken;
}

static int64_t wake(const struct syscall_call *call, uint32_t bits)
{
    const int64_t wanted = (int32_t)call->args[2] > 0 ? (int32_t)call->args[2] : 1;
    const int64_t result = call_as_given(call);
    if (likely(displaced_sleeps == 0) || result < 0 || result >= wanted) {
        return result;
    }
    /* Those that the kernel has just woken may still count as displaced. */
    const int64_t woken = wake_displaced(call->args[0], bits, result == 0 ? wanted : INT32_MAX);
    return (int64_t)min_u64(max_u64((uint64_t)result, (uint64_t)woken), (uint64_t)wanted);
}

/* Which of the sleepers the kernel has requeued is not known, so any of them may be woken at either word. */
static int64_t requeue(const struct syscall_call *call)
{
    const int64_t result = call_regardless(call);
    for (struct thread *other = result >= 0 ? thread_list() : NULL; other != NULL; other = other->next) {
        if (other->sleep.state != SLEEP_NONE && other->sleep.count == 0 &&
            result_if_woken(&other->sleep, call->args[0], FUTEX_BITSET_MATCH_ANY) == 0) {
            other->sleep.requeued_to = call->args[4];
        }
    }
    const int32_t wanted = (int32_t)call->args[2];
    return result == 0 && displaced_sleeps != 0 ? wake_displaced(call->args[0], FUTEX_BITSET_MATCH_ANY, wanted)
                                                : result;
}

/* A wait's reads are logged before it is made, so a signal must not keep it from the kernel after that. It then counts
 * as interrupted if it would have slept. */
static int64_t wait_no_time(const uint64_t args[6])
{
    static const struct timespec no_time;
    const int64_t result = cpu_syscall(SYS_futex, args[0], args[1], args[2], (uintptr_t)&no_time, args[4], args[5]);
    return result == -ETIMEDOUT ? CALL_RESTART : call_made(result);
}

static int64_t wait(struct thread *thread, const struct syscall_call *call, uint32_t bits, uint32_t count)
{
    struct futex_sleep *sleep = &thread->sleep;
    const struct thread_signals *signals = &thread->signals;
    if (likely(signals->restart == 0 || sleep->state == SLEEP_NONE)) {
        if (unlikely(sleep->state != SLEEP_NONE)) {
            restart_end_sleep(thread);
        }
        sleep->address = call->args[0];
        sleep->bits = bits;
        sleep->count = count;
        atomic_store_explicit(&sleep->requeued_to, 0, memory_order_relaxed);
        atomic_store_explicit(&sleep->state, SLEEP_IN_KERNEL, memory_order_release);
    }
    uint64_t args[6];
    memcpy(args, call->args, sizeof args);
    kernel_views_begin(thread, call->number, args);
    int64_t result = sleep->state < SLEEP_WOKEN ? gate_syscall(call->number, args) : 0;
    const bool has_slept = result == -EINTR || signals->was_rewound;
    if (unlikely(result == CALL_RESTART) && !has_slept && count == 0 && touch_piece_count(thread) != 0) {
        result = wait_no_time(args);
    }
    const bool goes_on =
        (result == CALL_RESTART || result == -EINTR) && signals->interrupted && (has_slept || signals->restart != 0);
    uint32_t state = SLEEP_IN_KERNEL;
    if (unlikely(goes_on)) {
        displaced_sleeps++;
        displaced_sleeps -= !atomic_compare_exchange_strong(&sleep->state, &state, SLEEP_DISPLACED);
    }
    if (likely(!goes_on) || state >= SLEEP_WOKEN) {
        state = restart_end_sleep(thread);
    }
    /* Only now may the page move, and its wakers go on. */
    kernel_views_end(thread, call->number, result);
    return state >= SLEEP_WOKEN ? call_made(state - SLEEP_WOKEN) : result;
}

int64_t on_futex(struct thread *thread, const struct syscall_call *call)
{
    switch ((int)call->args[1] & KERNEL_FUTEX_CMD_MASK) {
    case FUTEX_WAIT:
        return wait(thread, call, FUTEX_BITSET_MATCH_ANY, 0);
    case FUTEX_WAIT_BITSET:
        return wait(thread, call, (uint32_t)call->args[5], 0);
    case FUTEX_WAKE:
        return wake(call, FUTEX_BITSET_MATCH_ANY);
    case FUTEX_WAKE_BITSET:
        return wake(call, (uint32_t)call->args[5]);
    case FUTEX_REQUEUE:
    case FUTEX_CMP_REQUEUE:
        return requeue(call);
    default:
        return call_as_given(call);
    }
}

int64_t on_futex_waitv(struct thread *thread, const struct syscall_call *call)
{
    return wait(thread, call, 0, (uint32_t)call->args[1]);
}
