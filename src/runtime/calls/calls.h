/* --call: entries to functions, and their returns. The guard is open. */
#ifndef ICHNAEA_RUNTIME_CALLS_CALLS_H
#define ICHNAEA_RUNTIME_CALLS_CALLS_H

#include "format/plan.h"
#include "runtime/base/module.h"
#include "runtime/code/points.h"
#include "runtime/signal/actions.h"

/* Needs the runtime lock. */
void call_arm(const struct module *module, const struct plan_item *item);

/* The thread is at the function's first instruction. */
void call_enter(struct thread *thread, struct point *point);

/* A signal has taken the thread back to `rip`, so it will pass any point there again. */
void calls_interrupted(struct thread *thread, uintptr_t rip, uintptr_t rsp);

/* Withdraws every point, and with them the probes. No call made so far has its return logged. Needs the runtime lock.
 */
void calls_stop(void);

#endif
