/* --call: entries to functions, and their returns. The guard is open. */
#ifndef ICHNAEA_RUNTIME_TIMELINE_CALLS_H
#define ICHNAEA_RUNTIME_TIMELINE_CALLS_H

#include "runtime/timeline/points.h"
#include "runtime/unwind/modules.h"

/* Needs the runtime lock. */
void call_arm(const struct module *module, const struct plan_item *item);

/* The thread is at the function's first instruction. */
void call_enter(struct thread *thread, struct point *point);

/* A signal has taken the thread back to `rip`, so it will pass any point there again. */
void calls_interrupted(struct thread *thread, uintptr_t rip, uintptr_t rsp);

/* No call made so far is to have its return logged. */
void calls_forget(void);

#endif
