/* Starting the runtime in a process, in the order in which the steps are needed. */
#ifndef ICHNAEA_RUNTIME_CORE_START_H
#define ICHNAEA_RUNTIME_CORE_START_H

#include "runtime/unwind/modules.h"

/* All of the steps, for a new program with that environment. */
void start_if_preloaded(char **environment);

/* Gives the calling thread its block, which is marked as being inside the runtime. NULL if there is no memory. */
struct thread *start_space(void);

/* Takes the trace's options, picks the guard and announces the process. */
void start_recording(struct thread *thread, struct trace_header *trace);

/* Takes over the calling thread's system calls, signal mask and signal stack. False, with a diagnostic, if it cannot.
 */
bool start_thread(struct thread *thread);

/* The part of that which takes glibc's rseq area from the kernel, and its reverse. */
void start_leave_rseq(struct thread *thread);
void start_rejoin_rseq(const struct thread *thread);

/* Announces each module that the trace does not know of, and carries out its plan. The guard is open. Under a bare
 * preload, the first annotated module starts the trace. */
void start_modules(struct thread *thread);

#endif
