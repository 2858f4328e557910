/*
 * Handing the kernel pointers that lead to views, for a system call that touches guarded pages. A struct that holds
 * such a pointer is copied. Where the call's pointers are not known, the pages are opened in place instead, and the
 * other threads are stopped for a bounded time.
 */
#ifndef ICHNAEA_RUNTIME_GATE_KERNEL_VIEWS_H
#define ICHNAEA_RUNTIME_GATE_KERNEL_VIEWS_H

#include "runtime/guard/loans.h"

bool kernel_views_acquire(struct thread *thread, uint64_t number, uint64_t args[6]);
void kernel_views_release(struct thread *thread, uint64_t number, int64_t result);

/* Call just before the system call, which is to be made with the arguments as this leaves them. True if it has changed
 * any. Until kernel_views_end, the thread must take no lock and leave the program's memory alone. */
static inline bool kernel_views_begin(struct thread *thread, uint64_t number, uint64_t args[6])
{
    thread->kernel_views.is_active = loans_are_needed();
    thread->kernel_views.has_changed = thread->kernel_views.is_active && kernel_views_acquire(thread, number, args);
    return thread->kernel_views.has_changed;
}

static inline void kernel_views_end(struct thread *thread, uint64_t number, int64_t result)
{
    if (thread->kernel_views.is_active) {
        kernel_views_release(thread, number, result);
    }
}

#endif
