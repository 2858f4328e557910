/*
 * The guard: any access to a page that holds a watched byte faults, except while the runtime has it open.
 *
 * With a protection key, opening is one instruction and affects one thread. With mprotect it affects all threads, so
 * pages are opened one by one: ahead of time where the address is known, else when the runtime itself faults.
 */
#ifndef ICHNAEA_RUNTIME_GUARD_GUARD_H
#define ICHNAEA_RUNTIME_GUARD_GUARD_H

#include "runtime/core/thread.h"

/* Our two bits of PKRU, or 0 under mprotect, and their value when closed. */
extern uint32_t guard_key_bits;
extern uint32_t guard_key_closed;

/* Picks the backend. False if the one asked for is not to be had. */
bool guard_start(enum trace_backend *backend);

/* Gives back the protection key, once no page has it. */
void guard_stop(void);

/* These need the runtime lock. */

/* Keeps a range guarded until it is unpinned as often. A negative errno on failure, with nothing changed. */
int guard_pin(uintptr_t start, size_t size);
void guard_unpin(uintptr_t start, size_t size);

/* Takes the guard off a range while it stays pinned, and puts it back unless recording is paused. */
void guard_lift(uintptr_t start, uintptr_t end);
void guard_restore(uintptr_t start, uintptr_t end);

/* The program has unmapped a range, mapped it anew, or changed its protection (`key` is -1 for plain mprotect). */
void guard_unmapped(uintptr_t start, uintptr_t end);
void guard_mapped(uintptr_t start, uintptr_t end);
void guard_protected(uintptr_t start, uintptr_t end, int protection, int key);

/* These need no lock. */

bool guard_is_up(void);
bool guard_owns_fault(const siginfo_t *info, const struct kernel_context *context);
bool guard_owns_key(int key);

/* Whether some page of the range is pinned, guarded, mapped twice or under a key of the program's. */
bool guard_knows(uintptr_t start, uintptr_t end);

/* The runtime itself has met the guard: opens it there, until the runtime leaves. */
void guard_force_open(struct thread *thread, uintptr_t address, struct kernel_context *context);

/* A byte for each value of bits 12 to 27 of an address, not 0 if such a page is guarded. It lies in the low 2 GiB,
 * where a stub can reach it without a second register. 0 if there is none. */
uintptr_t guard_filter(void);

void mprotect_open_range(struct thread *thread, uintptr_t start, size_t size);
void mprotect_close(struct thread *thread);

/* If the fault is that of code on a guarded page, lets it be fetched from now on. */
bool mprotect_lets_code_run(const siginfo_t *info, const struct kernel_context *context);

/* Does so ahead of time, for the range's executable pages. */
void mprotect_leave_executable(uintptr_t start, uintptr_t end);

/* What the kernel has for the page now. Needs the leaf lock. */
struct page;
int mprotect_present_protection(const struct page *page);

/* Forgets what other threads had open, in the child of a fork. */
void mprotect_after_fork(struct thread *thread);

/* Opens our key in an interrupted context. */
void pkey_open_in(struct kernel_context *context);

void pkey_report_opened(void);

/* Returns the key rights as they were. */
static inline uint32_t guard_open(struct thread *thread)
{
    if (likely(guard_key_bits != 0)) {
        const uint32_t rights = cpu_key_rights();
        cpu_set_key_rights(rights & ~guard_key_bits);
        return rights;
    }
    thread->guard_open = true;
    return 0;
}

/* Tells the user if these rights, which the program ran with, let it past our key. */
static inline void pkey_check_closed(uint32_t rights)
{
    /* Either bit stops writes, and the lower one reads too. */
    const uint32_t closing = guard_key_closed | (guard_key_closed >> 1 & guard_key_bits);
    if (unlikely((rights & closing) == 0 && closing != 0)) {
        pkey_report_opened();
    }
}

/* guard_open for an action's start. Closing the key afterwards would hide that the program had opened it. */
static inline void guard_enter(struct thread *thread)
{
    const uint32_t rights = guard_open(thread);
    if (!thread->guard_open) {
        pkey_check_closed(rights);
    }
}

/* After guard_open, for memory that is about to be touched. The kernel needs it; elsewhere it saves a fault. */
static inline void guard_open_range(struct thread *thread, uintptr_t start, size_t size)
{
    if (unlikely(guard_key_bits == 0)) {
        mprotect_open_range(thread, start, size);
    }
}

static inline void guard_close(struct thread *thread)
{
    if (likely(guard_key_bits != 0)) {
        cpu_set_key_rights((cpu_key_rights() & ~guard_key_bits) | guard_key_closed);
    } else {
        mprotect_close(thread);
    }
}

/* For a signal handler, whose rights the kernel restores: opens the program's keys too, as its code may need them. */
static inline void guard_open_in_handler(struct thread *thread)
{
    if (guard_key_bits != 0) {
        cpu_set_key_rights(0);
    } else {
        thread->guard_open = true;
    }
}

static inline void guard_close_in_handler(struct thread *thread)
{
    if (guard_key_bits == 0) {
        mprotect_close(thread);
    }
}

#endif
