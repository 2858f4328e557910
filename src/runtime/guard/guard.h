/*
 * The guard: any access to a page that holds a watched byte faults. This header says which pages are guarded, and has a
 * call for each event that may concern the guard. views.h and program_memory.h are the ways past it.
 *
 * It rests on a protection key or on mprotect (backend.h), and may give a page a second address (mirror.h, moves.h).
 * No caller needs to know which.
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

#define GUARD_OFFERED_BYTES ((uintptr_t)1 << 20)

/* The runtime has mapped that many aligned bytes for the program, and will never discard them. The guard may put other
 * memory with the same contents in their place. */
void guard_offer(uintptr_t start);

/* Takes the guard off a range while it stays pinned, and puts it back unless recording is paused. */
void guard_lift(uintptr_t start, uintptr_t end);
void guard_restore(uintptr_t start, uintptr_t end);

/* guard_lift for a call that changes the range's mapping, with the other threads stopped until the gate is left. */
void guard_step_aside(struct thread *thread, uintptr_t start, uintptr_t end);

/* The program has unmapped a range, mapped it anew, or changed its protection (`key` is -1 for plain mprotect). */
void guard_unmapped(uintptr_t start, uintptr_t end);
void guard_mapped(uintptr_t start, uintptr_t end);
void guard_protected(uintptr_t start, uintptr_t end, int protection, int key);

/* Questions. These need no lock. */

bool guard_is_up(void);
bool guard_has_shared_pages(void);

/* Whether the program must be told that this protection key does not exist. */
bool guard_owns_key(int key);

/* Whether a change of protection with that key leaves pages unguarded until guard_protected. */
bool guard_is_lost_by_protecting(int key);

/* Whether the guard keeps memory of its own in the range. */
bool guard_lies_in(uintptr_t start, uintptr_t end);

/* Whether a change to the range's mapping would concern the guard. */
bool guard_knows(uintptr_t start, uintptr_t end);

/* The program's system calls. These take the runtime lock if they need it. */

/* Ends the range's second mappings. Call before the program changes its mapping, or has the kernel remember an address
 * in it. */
void guard_cancel_views(uintptr_t start, uintptr_t end);

/* The kernel may be about to keep hold of pages that the runtime knows nothing of, as for a transfer by a device. So
 * offered memory stays as it is from now on. */
void guard_void_offers(void);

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

/* Closes what a thread has left open that will never run in this space again, or not until its vfork returns. */
void guard_after_thread(struct thread *gone);

/* Call both under one hold of the runtime lock. */
void guard_before_fork(void);
void guard_after_fork(struct thread *thread, bool in_child);

/* Signals. These run in the handler, on its context. */

/* Call first, since some kernels save the key rights wrongly in the context. */
void guard_signal_arrived(struct kernel_context *context);

bool guard_owns_fault(const siginfo_t *info, const struct kernel_context *context);

/* Whether the fault is at the address of a view, which may be out of date. */
bool guard_faulted_in_view(const siginfo_t *info);

/* True if the fault is that of code on a guarded page, which may be fetched from now on. */
bool guard_lets_code_run(const siginfo_t *info, const struct kernel_context *context);

enum guard_verdict {
    FAULT_IS_MENDED, /* the instruction can go on */
    FAULT_IS_STALE,  /* a page has moved, so the thunk must fail and be run again */
    FAULT_IS_REAL,
    FAULT_IS_OURS, /* a thunk has run off the end of its view */
};

/* For a fault in the runtime. If it is real, its address is changed to the one that the program knows. */
enum guard_verdict guard_judge_fault(struct thread *thread, siginfo_t *info, struct kernel_context *context);

/* Tells the user if the program, in that context, could get past the guard. */
void guard_check_context(const struct kernel_context *context);

/* Makes guarded memory readable to a core dump, which would otherwise show zeros. Needs the runtime lock. */
void guard_before_core_dump(const struct thread *thread, struct kernel_context *context);

/* The same for a debugger, with the pages still guarded. No page moves until guard_after_debugger. */
void guard_before_debugger(void);
void guard_after_debugger(void);

/* After guard_stop: takes what is left of the guard out of a thread's context. */
void guard_clear_context(struct kernel_context *context);

#endif
