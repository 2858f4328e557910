/* What the runtime does as a thread of this space starts and ends. Both run on that thread, with the guard open. */
#ifndef ICHNAEA_RUNTIME_GATE_THREADS_H
#define ICHNAEA_RUNTIME_GATE_THREADS_H

#include "runtime/core/thread.h"

/* Before the new thread's first instruction. `shares_locals` if it was given no thread pointer of its own. */
void thread_started(struct thread *thread, bool shares_locals);

/* Before a thread's exit, unless it is the last of its process. */
void thread_ending(struct thread *thread);

/* Called by gate_clone. */
void clone_child_start(struct thread *thread);

#endif
