/*
 * Thread-local variables: an object, or a followed pointer, for each thread. Everything needs the runtime lock and an
 * open guard.
 *
 * The program has its variables at a fixed distance from each thread's control block. Under musl's dynamic linker, each
 * thread's vector says where a module's are. Under glibc's, a module that was loaded at the start has a fixed distance
 * too. For one that is loaded later, the dynamic linker decides afterwards whether they go there too, or into a block
 * that it allocates when a thread first asks. Hidden watches on the words where it records each decision show when it
 * makes one.
 */
#ifndef ICHNAEA_RUNTIME_WATCH_THREAD_LOCALS_H
#define ICHNAEA_RUNTIME_WATCH_THREAD_LOCALS_H

#include "format/plan.h"
#include "runtime/base/module.h"
#include "runtime/signal/actions.h"

/* `item` has PLAN_THREAD_LOCAL. */
void thread_locals_add(struct thread *thread, const struct module *module, const struct plan_item *item);

/* Ends those of a module, or with NULL of all. */
void thread_locals_remove(struct thread *thread, const struct module *module);

/* The calling thread is new. */
void thread_locals_begin(struct thread *thread);
void thread_locals_end(struct thread *thread, struct thread *owner);

/* Catches up after a pause. */
void thread_locals_refresh(struct thread *thread);

/* The `touched` function of OBSERVER_LINKER. */
void thread_locals_watch_touched(struct thread *thread, uint32_t watch, unsigned use);

#endif
