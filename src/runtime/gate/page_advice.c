/* The calls that ask about pages, or say how the kernel is to treat them. */
#include "runtime/base/lock.h"
#include "runtime/base/runtime.h"
#include "runtime/code/points.h"
#include "runtime/gate/mappings.h"
#include "runtime/guard/guard.h"
#include "runtime/guard/pages.h"
#include "runtime/guard/program_memory.h"
#include "runtime/guard/views.h"

#include <sys/mman.h>
#include <sys/uio.h>

/* The call is about the pages themselves, so it gets no view of them. */
static int64_t call_in_place(struct thread *thread, const struct syscall_call *call, struct range range)
{
    guard_acquire_in_place(thread, range.start, range.end - range.start);
    return call_as_given(call);
}

int64_t on_mincore(struct thread *thread, const struct syscall_call *call)
{
    return call_in_place(thread, call, pages_of(call->args[0], call->args[1]));
}

int64_t on_page_advice(struct thread *thread, const struct syscall_call *call)
{
    const struct range range = pages_of(page_floor(call->args[0]), call->args[1] + call->args[0] % PAGE_BYTES);
    guard_before_advice(range.start, range.end, call->number == SYS_mbind);
    if (call->number == SYS_madvise && range_has_runtime_state(range)) {
        runtime_lock();
        points_lift(range.start, range.end);
        range_make_plain(range);
        runtime_unlock();
    }
    const int64_t result = call_in_place(thread, call, range);
    if (call->number == SYS_madvise && range_has_runtime_state(range)) {
        runtime_lock();
        points_restore(range.start, range.end, true);
        runtime_unlock();
    }
    return result;
}

int64_t on_mlockall(struct thread *thread, const struct syscall_call *call)
{
    (void)thread;
    if ((call->args[0] & (MCL_CURRENT | MCL_FUTURE)) == 0) {
        return call_as_given(call);
    }
    guard_before_locking_all(true);
    report(NOTICE_BEHAVIOUR, "The program called mlockall. While it is traced, pages are locked only when they are "
                             "first used, and the trace's mapping counts towards the limit on locked memory.");
    return gate_syscall(call->number, (const uint64_t[6]){call->args[0] | MCL_ONFAULT});
}

int64_t on_munlockall(struct thread *thread, const struct syscall_call *call)
{
    (void)thread;
    guard_before_locking_all(false);
    return call_regardless(call);
}

/* The ranges may be another process's, and treating them as ours only costs some speed. */
int64_t on_process_madvise(struct thread *thread, const struct syscall_call *call)
{
    struct iovec range;
    for (uint64_t i = 0; i < min_u64(call->args[2], UIO_MAXIOV) &&
                         program_read(&range, call->args[1] + i * sizeof range, sizeof range) == sizeof range;
         i++) {
        guard_before_advice((uintptr_t)range.iov_base, range_end((uintptr_t)range.iov_base, range.iov_len), false);
        guard_acquire_in_place(thread, (uintptr_t)range.iov_base, range.iov_len);
    }
    return call_as_given(call);
}

/* Nothing of ours could be taken out of a sealed mapping, the guard included. */
int64_t on_mseal(struct thread *thread, const struct syscall_call *call)
{
    const struct range range = pages_of(call->args[0], call->args[1]);
    if (pages_any(range.start, range.end, PAGE_GUARDED) &&
        runtime_give_up(thread, "it sealed a watched page with mseal")) {
        return CALL_RESTART;
    }
    runtime_lock();
    range_make_plain(range);
    const int64_t result = call_regardless(call);
    runtime_unlock();
    return result;
}
