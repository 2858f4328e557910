/*
 * Memory that is lent to the kernel for a system call. An instruction that meets a closed page can run again, but a
 * call may have taken effect by then. So under mprotect each thread says which ranges its call may touch. Before such a
 * page is closed or moved, the call is interrupted, unseen by the program, and the gate makes it again through a new
 * view.
 */
#ifndef ICHNAEA_RUNTIME_GUARD_LOANS_H
#define ICHNAEA_RUNTIME_GUARD_LOANS_H

#include "runtime/guard/guard.h"
#include "runtime/guard/views.h"

/* Whether a call needs views and loans at all. */
static inline bool loans_are_needed(void)
{
    return guard_key_bits == 0 && (runtime_is_threaded() || guard_is_up());
}

static inline void loans_clear(struct thread *thread)
{
    thread->guard.loans.lent.count = 0;
}

static inline void loans_add(struct thread *thread, uintptr_t start, uintptr_t end)
{
    range_set_add(&thread->guard.loans.lent, start, end);
}

/* Lends the ranges, unless one is guarded. Then the caller must get views, and lend with loans_begin. The thread must
 * wait for no lock until loans_end. */
bool loans_begin_unguarded(struct thread *thread);

/* Needs the leaf lock, under which views do not change. */
void loans_begin(struct thread *thread);

static inline void loans_end(struct thread *thread)
{
    const uint32_t serial = atomic_load_explicit(&thread->guard.loans.serial, memory_order_relaxed);
    atomic_store_explicit(&thread->guard.loans.serial, serial + serial % 2, memory_order_release);
}

/* Needs the leaf lock. Interrupts the thread's call, unseen by the program. */
void loans_interrupt(struct thread *thread);

/* Between these the thread is sent no control signal, which would outlive our handler. */
void loans_before_exec(struct thread *thread);
void loans_after_exec(struct thread *thread);

/* The thread's futex call has requeued the sleepers of its first range, which now sleep at an address that they have
 * not lent. Call before loans_end. */
void loans_follow_requeue(const struct thread *thread);

/* For guard/, under the leaf lock: ends the other threads' loans of the range. The pages are marked as guarded. */
void loans_recall(uintptr_t start, uintptr_t end);

#endif
