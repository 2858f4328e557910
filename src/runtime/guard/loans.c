#include "runtime/guard/loans.h"

#include "runtime/base/control_signal.h"
#include "runtime/base/lock.h"

/* A call that cannot be interrupted may be waiting for a thread that waits for us, as with FUSE. */
#define PATIENCE_NS UINT64_C(5000000000)

void loans_begin(struct thread *thread)
{
    ASSERT(thread->guard.loans.serial % 2 == 0);
    thread->guard.loans.serial++;
}

bool loans_begin_unguarded(struct thread *thread)
{
    /* Whoever guards a page marks it first, and then looks at the loans. */
    const struct range_set *loans = &thread->guard.loans.lent;
    if (loans->count != 0) {
        loans_begin(thread);
    }
    for (uint32_t i = 0; i < loans->count; i++) {
        if (pages_any(loans->ranges[i].start, loans->ranges[i].end, PAGE_GUARDED)) {
            loans_end(thread);
            return false;
        }
    }
    return true;
}

void loans_interrupt(struct thread *thread)
{
    ASSERT(leaf_lock_is_held());
    if (!thread->guard.loans.is_execing) {
        control_signal_send(thread);
    }
}

void loans_before_exec(struct thread *thread)
{
    /* Signals are sent under this lock, so those already sent arrive at the next system call. */
    leaf_lock();
    thread->guard.loans.is_execing = true;
    leaf_unlock();
}

void loans_after_exec(struct thread *thread)
{
    thread->guard.loans.is_execing = false;
}

static bool has_lent(const struct thread *thread, uintptr_t start, uintptr_t end)
{
    const struct thread_loans *loans = &thread->guard.loans;
    return thread->in_use != 0 && loans->serial % 2 != 0 &&
           (loans->requeued_in == loans->serial || range_set_within(&loans->lent, start, end).end != 0);
}

void loans_follow_requeue(const struct thread *thread)
{
    const struct thread_loans *own = &thread->guard.loans;
    for (struct thread *other = thread_list(); own->serial % 2 != 0 && other != NULL; other = other->next) {
        const uint32_t serial = other->guard.loans.serial;
        for (uint32_t i = 0; other != thread && i < own->lent.count; i++) {
            if (has_lent(other, own->lent.ranges[i].start, own->lent.ranges[i].end)) {
                other->guard.loans.requeued_in = serial;
            }
        }
    }
}

/* Whether a call of another thread's still has the range. With `interrupts`, each such call is sent a signal. */
static bool any_has_lent(uintptr_t start, uintptr_t end, bool interrupts)
{
    bool any = false;
    for (struct thread *other = thread_list(); other != NULL; other = other->next) {
        if (other == thread_self() || !has_lent(other, start, end)) {
            continue;
        }
        any = true;
        if (interrupts) {
            loans_interrupt(other);
        }
    }
    return any;
}

void loans_recall(uintptr_t start, uintptr_t end)
{
    ASSERT(leaf_lock_is_held());
    if (!runtime_is_threaded()) {
        return;
    }
    atomic_thread_fence(memory_order_seq_cst);
    /* A call that is about to return is given the time of the spinning. A second look finds requeued sleepers. */
    struct backoff backoff = {0};
    for (unsigned clear_looks = 0; clear_looks < 2;) {
        if (!any_has_lent(start, end, backoff.yields == 1 || backoff.nap_ns != 0)) {
            clear_looks += backoff.started == 0 ? 2 : 1;
        } else if (backoff.slept_ns < PATIENCE_NS) {
            backoff_wait(&backoff);
        } else {
            report(NOTICE_BEHAVIOUR, "A system call could not be interrupted when Ichnaea changed the protection of a "
                                     "page that the call uses, so it may have failed with EFAULT.");
            for (struct thread *other = thread_list(); other != NULL; other = other->next) {
                if (has_lent(other, start, end)) {
                    loans_end(other);
                }
            }
        }
    }
}
