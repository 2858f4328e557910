/* A process's record in the trace, from its start to its end. */
#ifndef ICHNAEA_RUNTIME_PROCESS_PROCESS_H
#define ICHNAEA_RUNTIME_PROCESS_PROCESS_H

#include "format/meta.h"
#include "runtime/base/thread.h"
#include "runtime/signal/actions.h"

/* Gives the calling process its record. `parent_space` is the space that it was forked from, or 0. */
void process_announce(struct process *process, uint32_t parent_space);

/* The same for a program that has just joined the trace, perhaps in place of one that called exec. */
void process_join(struct process *process);

enum process_search { RECENT_PROCESSES, ALL_PROCESSES };

/* The newest record of the process that `viewer` knows as `pid`, or NULL. */
const struct process_meta *process_find(const struct process *viewer, uint32_t pid, enum process_search search);

/* Releases the locks of a thread that will never release them itself, so that the other threads do not wait for it. */
void process_abandon_thread(struct thread *thread);

/* Logs every object's last contents, and keeps the other threads from accessing them. The guard is open. If `records`
 * is given, process_thaw can undo this. A child of vfork leaves its parent's objects alone. */
void process_freeze(struct thread *thread, struct buffer *records);
void process_thaw(struct thread *thread, struct buffer *records);

/* After process_freeze: the process will write no more. */
void process_end(struct thread *thread, enum process_state state);

#endif
