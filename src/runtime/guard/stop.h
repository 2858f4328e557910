/*
 * Keeping the other threads out of the program's code, for the rare moments when a watched page has no guard. They may
 * go on inside the runtime, which logs by the index and not by faults, and inside the kernel. So a stop waits for
 * nobody, and may begin under any lock.
 */
#ifndef ICHNAEA_RUNTIME_GUARD_STOP_H
#define ICHNAEA_RUNTIME_GUARD_STOP_H

#include "runtime/arch/sys.h"
#include "runtime/base/thread.h"

/* How many threads are keeping the others stopped. */
extern _Atomic uint32_t stops_enforced;

/* Once this returns, no other thread runs the program's code or a stub before it has passed through the signal handler
 * or out of the gate. */
void stop_interrupt_others(const struct thread *thread);

/* Does nothing in a process with one thread. The stop ends when the guard is closed, or the gate is left. */
void stop_begin(struct thread *thread);
void stop_end(struct thread *thread);

static inline bool stop_has_begun(const struct thread *thread)
{
    return thread->guard.stop.has_begun;
}

/* The thread may now wait for one of the others. So they go on after a short while, and the trace gets a gap. `excuse`
 * says what may be missing and why, and the interval is added to it. */
void stop_limit(struct thread *thread, const char *excuse);

/* Returns once no other thread's stop is in force. The caller holds no lock. */
void stop_await(struct thread *thread);

/* A thread that stops the others again and again lets them run for as long as it has just held them. */
void stop_repay(struct thread *thread);

void stop_after_fork(void);

/* A thread in the gate is not interrupted for a stop, and waits for its end by itself. */
static inline void stop_enter_gate(struct thread *thread)
{
    atomic_store_explicit(&thread->guard.stop.is_in_gate, true, memory_order_relaxed);
}

static inline void stop_leave_gate(struct thread *thread)
{
    if (unlikely(stop_has_begun(thread))) {
        stop_end(thread);
    }
    if (unlikely(thread->guard.stop.owed_ns != 0)) {
        stop_repay(thread);
    }
    atomic_store_explicit(&thread->guard.stop.is_in_gate, false, memory_order_relaxed);
    atomic_signal_fence(memory_order_seq_cst);
    if (unlikely(stops_enforced != 0)) {
        stop_await(thread);
    }
}

#endif
