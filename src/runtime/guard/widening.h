/* A view has one distance. So among threads, a range that lies only partly on guarded pages is guarded whole for as
 * long as it is used, and can then be moved whole. Only guard/ uses this. Both take the runtime lock. */
#ifndef ICHNAEA_RUNTIME_GUARD_WIDENING_H
#define ICHNAEA_RUNTIME_GUARD_WIDENING_H

#include "runtime/base/thread.h"

/* Does nothing if part of the range could not be moved. */
void widening_add(struct thread *thread, uintptr_t start, uintptr_t end);
void widening_end(struct thread *thread);

#endif
