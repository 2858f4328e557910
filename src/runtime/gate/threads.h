/* The start and the end of a thread of this space. Both run on that thread. */
#ifndef ICHNAEA_RUNTIME_GATE_THREADS_H
#define ICHNAEA_RUNTIME_GATE_THREADS_H

#include "runtime/base/thread.h"
#include "runtime/signal/actions.h"

/* Before a thread's exit, unless it is the last of its process. The guard is open. */
void thread_ending(struct thread *thread);

/* Called by gate_clone. */
void clone_child_start(struct thread *thread);

#endif
