/* Freed blocks of the arena stay watched for a while, so that a use after free is logged as one. */
#ifndef ICHNAEA_RUNTIME_WATCH_QUARANTINE_H
#define ICHNAEA_RUNTIME_WATCH_QUARANTINE_H

#include "runtime/base/thread.h"
#include "runtime/signal/actions.h"

/* Takes the block in, and recycles the oldest beyond the bounds. Needs the runtime lock and an open guard. */
void quarantine_add(struct thread *thread, uintptr_t block);

#endif
