/* What the rest of the runtime tells the objects that come and go with threads, frames and pointers. */
#ifndef ICHNAEA_RUNTIME_WATCH_LIFETIMES_H
#define ICHNAEA_RUNTIME_WATCH_LIFETIMES_H

#include "runtime/base/thread.h"
#include "runtime/signal/actions.h"

/* All have the guard open, and hold no line lock. */

/* On the new thread. A child that has its parent's thread-locals is not `independent`. */
void lifetimes_thread_begin(struct thread *thread, bool independent);

/* The thread has set FS, as a static program and musl's linker do when they start. */
void lifetimes_control_block_set(struct thread *thread);

/* `owner` is the calling thread, or one that a fork has left behind. */
void lifetimes_thread_end(struct thread *thread, struct thread *owner);

/* Call in the child of a fork. */
void lifetimes_after_fork(struct thread *thread);

void lifetimes_resumed(struct thread *thread);

/* For detaching, after registry_clear. */
void lifetimes_stop(struct thread *thread);

#endif
