/*
 * Letting the program's instructions and system calls reach guarded memory.
 *
 * The runtime opens the guard when it starts a piece of work, and closes it at the end. In between it acquires each
 * range that an instruction or the kernel is going to touch. The result is a view, which may show the bytes at another
 * address. Another thread can make a view out of date at any time. A thunk then fails without a signal, and its
 * instruction is run again.
 */
#ifndef ICHNAEA_RUNTIME_GUARD_VIEWS_H
#define ICHNAEA_RUNTIME_GUARD_VIEWS_H

#include "runtime/arch/safe_memory.h"
#include "runtime/base/assertions.h"
#include "runtime/base/runtime.h"
#include "runtime/base/thread.h"
#include "runtime/guard/backend.h"
#include "runtime/guard/mirror.h"
#include "runtime/guard/moves.h"
#include "runtime/guard/pages.h"
#include "runtime/guard/program_memory.h"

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
    } else if (unlikely((thread->guard.opened_pages.size | thread->guard.pinned_pages.size |
                         thread->guard.stop.has_begun) != 0)) {
        mprotect_close(thread);
    } else {
        thread->guard.is_open = false;
    }
}

/* Opens the guard, if it is not open yet, until the runtime leaves. */
static inline void guard_hold_open(struct thread *thread)
{
    if (!thread->guard.is_open) {
        guard_enter(thread);
        thread->guard.is_open = true;
    }
}

/* For an action that seldom reads guarded memory, since opening a key and closing it may cost more than its work. The
 * first fault opens the guard. Such an action ends with guard_end_lazily. */
static inline void guard_enter_lazily(struct thread *thread)
{
    guard_note_open(thread, true);
    if (unlikely(thread->guard.has_faulted)) {
        guard_hold_open(thread);
    }
}

static inline void guard_end_lazily(struct thread *thread)
{
    guard_note_open(thread, false);
}

/* The last thing before the runtime leaves: closes what is held open, or a fault of its own has opened. */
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

/* Makes the range accessible at its own address until the guard is closed, which may stop the other threads so long. */
static inline void guard_acquire_in_place(struct thread *thread, uintptr_t start, size_t size)
{
    ASSERT(guard_is_open());
    if (unlikely(guard_key_bits == 0)) {
        mprotect_open_range(thread, start, size);
    }
}

/* Gets the range's view if it has one as things stand. Under the leaf lock, that stays good. */
bool guard_find_view(uintptr_t start, size_t size, struct view *view);

/* Makes one if need be. That may end the view of another range. The caller holds no line lock, unless the range lies in
 * one page. */
struct view guard_acquire(struct thread *thread, uintptr_t start, size_t size);

/* Whether the range lies across the edge of the guarded pages, so that a view of all of it is costly. */
bool guard_divides(uintptr_t start, size_t size);

/* How much of the range the kernel could touch before it faults. Takes the runtime lock. */
size_t guard_accessible_size(const struct thread *thread, uintptr_t start, size_t size);

/* Whether all of the range is ordinary private memory that may be read and written. Takes the runtime lock. */
bool guard_allows_copy(uintptr_t start, size_t size);

/* Lets go of all that other threads could wait for, on behalf of a thread that will never do so. */
void guard_abandon_views(struct thread *thread);

/* An instruction has used a view at that address. A sample of these calls finds the pages that are worth making
 * cheaper to reach. Holds no line lock. */
static inline void guard_count_access(uintptr_t address)
{
    mirror_count_access(address);
}

/* The common access has the next four to itself. A hint is good while page_epoch stays the same. */
static inline intptr_t guard_view_hint(const struct page *page, uintptr_t address)
{
    if (page == NULL) {
        return 0;
    }
    return (page->flags & PAGE_MOVED) != 0 ? moves_distance(address) : mirrors[page->mirror].distance;
}

/* guard_enter and guard_acquire in one, for bytes within one page. */
ALWAYS_INLINE struct view guard_enter_view(struct thread *thread, uintptr_t address, intptr_t hint)
{
    guard_note_open(thread, true);
    /* With a key, the guard stays closed to all but the view, so a guarded stack would fault at every event. */
    if (likely(hint != 0 && (!thread->guard.has_faulted || guard_key_bits == 0))) {
        return (struct view){hint};
    }
    guard_enter(thread);
    return guard_key_bits != 0 ? (struct view){0} : guard_acquire(thread, address, 1);
}

/* guard_close and guard_count_access in one. */
ALWAYS_INLINE void guard_close_view(struct thread *thread, struct view view, uintptr_t address)
{
    guard_note_open(thread, false);
    if (view.distance == 0) {
        guard_close(thread);
        guard_count_access(address);
    }
}

/* Reads from a view. False if that faults, or the view is out of date. */
ALWAYS_INLINE bool view_read(struct view view, void *to, uintptr_t from, size_t size)
{
    return safe_copy_small(to, view_address(view, from), size);
}

/* xsave has just stored these components at `area`, with the guard open. Makes them what the program would have got. */
void guard_close_in_saved_state(uintptr_t area, uint64_t components, bool compacted);

/* After a fault in the runtime: forgets the thread's list of open pages, which may be what was damaged. */
static inline void guard_forget_open_pages(struct thread *thread)
{
    thread->guard.opened_pages = (struct buffer){0};
    thread->guard.pinned_pages = (struct buffer){0};
}

#endif
