/* The order that comes from making, ending and attaching to threads and processes. The rules are those of order.h,
 * and these do nothing without --locks. */
#ifndef ICHNAEA_RUNTIME_SYNC_THREADS_H
#define ICHNAEA_RUNTIME_SYNC_THREADS_H

#include "runtime/base/thread.h"

/* The thread is about to make a clone call. Its child, which `clear_tid` may belong to, is to get `thread->sync`'s
 * start_key and creator. */
void sync_creating(struct thread *thread, uint64_t clone_flags, uintptr_t clear_tid);

/* In that child, before anything else is logged. */
void sync_starting(struct thread *thread, bool has_forked);

/* The thread is about to end, and with `ends_process` all others too. */
void sync_ending(struct thread *thread, bool ends_process);

/* The process with that id has ended, stopped or, after vfork, called exec. */
void sync_joined_process(struct thread *thread, uint32_t pid, uint32_t stack);

/* The thread is about to go on after the attach, perhaps within a function whose entry was not seen. */
void sync_arriving(struct thread *thread);

#endif
