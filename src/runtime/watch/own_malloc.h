/*
 * A malloc that is part of the program. Its callers are bound at link time, so it gets points in place of wrappers, and
 * its blocks are treated as a pool's. The guard is open.
 */
#ifndef ICHNAEA_RUNTIME_WATCH_OWN_MALLOC_H
#define ICHNAEA_RUNTIME_WATCH_OWN_MALLOC_H

#include "runtime/base/module.h"
#include "runtime/signal/actions.h"
#include "runtime/watch/allocator.h"

/* Needs the runtime lock. */
void own_malloc_start(const struct module *program);

/* The thread is at the function's first instruction. */
void own_malloc_enter(struct thread *thread, enum heap_function function);

#endif
