/* The kernel kills a thread whose rseq area is guarded, and glibc's shares a page with thread-locals. So threads run
 * without rseq. */
#ifndef ICHNAEA_RUNTIME_PROCESS_RSEQ_H
#define ICHNAEA_RUNTIME_PROCESS_RSEQ_H

#include "runtime/signal/actions.h"

/* Says where the areas are in a program whose glibc exports nothing. A size of 0 says nothing. */
void rseq_describe(ptrdiff_t offset, unsigned size);

/* Unregisters the calling thread's area. glibc then registers none for the threads that this one starts. */
void rseq_leave(struct thread *thread);

/* Registers the area again, once nothing is guarded. */
void rseq_rejoin(const struct thread *thread);

/* Where glibc keeps the calling thread's area, or 0 if it uses none. Call rseq_leave first. */
uintptr_t rseq_area(void);

#endif
