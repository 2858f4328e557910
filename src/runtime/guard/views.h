/*
 * Letting the program's instructions and system calls reach guarded memory.
 *
 * The runtime opens the guard when it starts a piece of work, and closes it at the end. In between it acquires each
 * range that an instruction or the kernel is going to touch. The result is a view, which may show the bytes at another
 * address. An access of the runtime's that meets the guard all the same is let through, at the cost of a fault.
 */
#ifndef ICHNAEA_RUNTIME_GUARD_VIEWS_H
#define ICHNAEA_RUNTIME_GUARD_VIEWS_H

#include "runtime/arch/safe_memory.h"
#include "runtime/base/assertions.h"
#include "runtime/base/runtime.h"
#include "runtime/base/thread.h"
#include "runtime/guard/backend.h"
#include "runtime/guard/mirror.h"
#include "runtime/guard/pages.h"

struct view {
    intptr_t distance; /* from the range's own address */
};

static inline uintptr_t view_address(struct view view, uintptr_t address)
{
    return address + (uintptr_t)view.distance;
}

/* For assertions. */
static inline bool guard_is_open(void)
{
    return thread_self()->guard.may_access;
}

static inline void guard_note_open(struct thread *thread, bool is_open)
{
    if (ICHNAEA_ASSERTIONS) {
        thread->guard.may_access = is_open;
    }
}

/* Returns the key rights as they were. */
static inline uint32_t guard_open(struct thread *thread)
{
    guard_note_open(thread, true);
    if (likely(guard_key_bits != 0)) {
        const uint32_t rights = cpu_key_rights();
        cpu_set_key_rights(rights & ~guard_key_bits);
        return rights;
    }
    thread->guard.is_open = true;
    return 0;
}

/* guard_open for an action's start. It also tells the user if the program had opened the guard, which closing it
 * afterwards would hide. */
static inline void guard_enter(struct thread *thread)
{
    const uint32_t rights = guard_open(thread);
    if (!thread->guard.is_open) {
        pkey_check_closed(rights);
    }
}

static inline void guard_close(struct thread *thread)
{
    guard_note_open(thread, false);
    if (likely(guard_key_bits != 0)) {
        cpu_set_key_rights((cpu_key_rights() & ~guard_key_bits) | guard_key_closed);
    } else {
        mprotect_close(thread);
    }
}

/* The last thing before the runtime leaves: closes what a fault of its own has opened. */
static inline void guard_leave(struct thread *thread)
{
    ASSERT(!guard_is_open());
    if (unlikely(thread->guard.is_open)) {
        thread->guard.is_open = false;
        guard_close(thread);
    }
}

/* For a signal handler, whose rights the kernel restores: opens the program's keys too, as its code may need them. */
static inline void guard_open_in_handler(struct thread *thread)
{
    guard_note_open(thread, true);
    if (guard_key_bits != 0) {
        cpu_set_key_rights(0);
    } else {
        thread->guard.is_open = true;
    }
}

static inline void guard_close_in_handler(struct thread *thread)
{
    guard_note_open(thread, false);
    if (guard_key_bits == 0) {
        mprotect_close(thread);
    }
}

/* Makes the range accessible at its own address, until the guard is closed. Other threads may then get past the guard
 * too, and the user is told if they can. */
static inline void guard_acquire_in_place(struct thread *thread, uintptr_t start, size_t size)
{
    ASSERT(guard_is_open());
    if (unlikely(guard_key_bits == 0)) {
        mprotect_open_range(thread, start, size);
    }
}

/* A view for a set of enum span_use; with none, it only gives the address under which other threads use the range.
 * A thread has one view at a time, and must not take the runtime lock until it has released that. */
struct view guard_acquire(struct thread *thread, uintptr_t start, size_t size, unsigned use);

static inline void guard_release(struct thread *thread)
{
    mirror_leave(thread, MIRROR_USE_VIEW);
}

/* Lets go of all that other threads could wait for, on behalf of a thread that will never do so. */
static inline void guard_abandon_views(struct thread *thread)
{
    guard_release(thread);
    mirror_leave(thread, MIRROR_USE_COPY);
}

/* An instruction has used a view at that address. A sample of these calls finds the pages that are worth making
 * cheaper to reach. Holds no line lock. */
static inline void guard_count_access(uintptr_t address)
{
    mirror_count_access(address);
}

/* The common access has the next three to itself. A hint is good while page_epoch stays the same. */
static inline intptr_t guard_view_hint(const struct page *page)
{
    return page != NULL ? mirrors[page->mirror].distance : 0;
}

/* guard_enter and guard_acquire in one, for bytes within one page. With a hint of 0, the view is in place. */
ALWAYS_INLINE struct view guard_enter_view(struct thread *thread, uintptr_t address, intptr_t hint)
{
    guard_note_open(thread, true);
    if (hint != 0 && !thread->guard.has_faulted) {
        const intptr_t distance =
            likely(!runtime_is_threaded()) ? hint : mirror_enter(thread, MIRROR_USE_VIEW, address, 1);
        if (likely(distance != 0)) {
            return (struct view){distance};
        }
        guard_release(thread);
    }
    guard_enter(thread);
    guard_acquire_in_place(thread, address, 1);
    return (struct view){0};
}

/* guard_release, guard_close and guard_count_access in one. */
ALWAYS_INLINE void guard_close_view(struct thread *thread, struct view view, uintptr_t address)
{
    guard_release(thread);
    guard_note_open(thread, false);
    if (view.distance == 0) {
        guard_close(thread);
        guard_count_access(address);
    }
}

/* Reads from a view. `was_used` if an instruction has just used those bytes, so that they cannot fault. */
ALWAYS_INLINE void view_read(struct view view, uint8_t *to, uintptr_t from, size_t size, bool was_used)
{
    const bool cannot_fault = was_used || view.distance != 0;
    if (cannot_fault && size == sizeof(uint64_t)) {
        __builtin_memcpy(to, (const void *)view_address(view, from), sizeof(uint64_t));
    } else if (cannot_fault && size == sizeof(uint32_t)) {
        __builtin_memcpy(to, (const void *)view_address(view, from), sizeof(uint32_t));
    } else {
        safe_copy(to, (const void *)view_address(view, from), size);
    }
}

/* xsave has just stored these components at `area`, with the guard open. Makes them what the program would have got. */
void guard_close_in_saved_state(uintptr_t area, uint64_t components, bool compacted);

/* A system call may fail with EFAULT because another thread has guarded a page while it ran. Take a stamp before
 * opening the guard for the call, and ask with it afterwards. */
#define GUARD_STAMP_IMMUNE UINT64_MAX

static inline uint64_t guard_stamp(void)
{
    return guard_key_bits != 0 ? GUARD_STAMP_IMMUNE : page_epoch;
}

static inline bool guard_may_have_failed_call(uint64_t stamp)
{
    return stamp != GUARD_STAMP_IMMUNE && stamp != page_epoch;
}

/* After a fault in the runtime: forgets the thread's list of open pages, which may be what was damaged. */
static inline void guard_forget_open_pages(struct thread *thread)
{
    thread->guard.opened_pages = (struct buffer){0};
}

#endif
