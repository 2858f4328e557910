/* System calls that need guarded pages at their own addresses. */
#ifndef ICHNAEA_RUNTIME_GATE_IN_PLACE_H
#define ICHNAEA_RUNTIME_GATE_IN_PLACE_H

#include "runtime/arch/syscall_call.h"
#include "runtime/base/thread.h"

/* The thread has opened pages for the call, and stopped the others. Bounds that stop, and says what is lost if it runs
 * out. Takes the runtime lock. */
void in_place_limit_stop(struct thread *thread, const struct syscall_call *call, bool is_described);

/* /proc's file `mem` passes the guard, and would find a moved page empty. So the descriptors of our own are remembered,
 * and another process whose file is opened is made to detach. */
void in_place_note_open(struct thread *thread, int descriptor, uintptr_t path);
void in_place_note_close(int descriptor);

/* Whether the call uses that file, or has the kernel compare an address with one that it remembers. */
bool in_place_is_needed(const struct syscall_call *call);

#endif
