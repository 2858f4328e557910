/*
 * The guard: any access to a page that holds a watched byte faults. This header says which pages are guarded, and has a
 * call for each event that may concern the guard. views.h and program_memory.h are the ways past it.
 *
 * It rests on a protection key or on mprotect (backend.h), and may map a page a second time (mirror.h). No caller needs
 * to know which.
 */
#ifndef ICHNAEA_RUNTIME_GUARD_GUARD_H
#define ICHNAEA_RUNTIME_GUARD_GUARD_H

#include "format/header.h"
#include "runtime/base/thread.h"

/* Picks the backend. False if the machine lacks the one asked for. */
bool guard_start(enum trace_backend *backend);

/* Gives back what guard_start took, once no page is guarded. */
void guard_stop(void);

/* Pages. These need the runtime lock. */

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

/* Questions. These need no lock. */

bool guard_is_up(void);

/* Whether the program must be told that this protection key does not exist. */
bool guard_owns_key(int key);

/* Whether a change of protection with that key leaves pages unguarded until guard_protected. */
bool guard_is_lost_by_protecting(int key);

/* Whether a change to the range's mapping would concern the guard. */
bool guard_knows(uintptr_t start, uintptr_t end);

/* A byte for each value of bits 12 to 27 of an address, not 0 if such a page is guarded. It lies in the low 2 GiB,
 * where a stub can reach it without a second register. 0 if there is none. */
uintptr_t guard_filter(void);

/* The program's system calls. These take the runtime lock if they need it. */

/* Ends every view of the range that is not in place. Call before the program changes its mapping, or has the kernel
 * remember an address in it. */
void guard_cancel_views(uintptr_t start, uintptr_t end);

/* The program is about to say how the kernel is to treat these pages, as with madvise or mlock. */
void guard_before_advice(uintptr_t start, uintptr_t end, bool is_memory_policy);

/* The program is about to lock all of its memory, or to unlock it. */
void guard_before_locking_all(bool locks);

/* The program is about to forbid itself to make pages of the range executable. */
void guard_before_denying_exec(uintptr_t start, uintptr_t end);

/* Threads and processes. */

/* Another thread is about to start. */
void guard_before_thread(void);

/* In place of guard_close, for a thread that is about to exit. */
void guard_before_exit(struct thread *thread);

/* Closes what a thread has left open that will never run in this space again. */
void guard_after_thread(struct thread *gone);

/* Call both under one hold of the runtime lock. */
void guard_before_fork(void);
void guard_after_fork(struct thread *thread, bool in_child);

/* Signals. These run in the handler, on its context. */

/* Call first, since some kernels save the key rights wrongly in the context. */
void guard_signal_arrived(struct kernel_context *context);

bool guard_owns_fault(const siginfo_t *info, const struct kernel_context *context);

/* True if the fault is that of code on a guarded page, which may be fetched from now on. */
bool guard_lets_code_run(const siginfo_t *info, const struct kernel_context *context);

/* The runtime itself has met the guard: opens it there, until the runtime leaves. */
void guard_force_open(struct thread *thread, uintptr_t address, struct kernel_context *context);

/* Tells the user if the program, in that context, could get past the guard. */
void guard_check_context(const struct kernel_context *context);

/* Makes guarded memory readable to a core dump, which would otherwise show zeros. Needs the runtime lock. */
void guard_before_core_dump(const struct thread *thread, struct kernel_context *context);

/* After guard_stop: takes what is left of the guard out of a thread's context. */
void guard_clear_context(struct kernel_context *context);

#endif
