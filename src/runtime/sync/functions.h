/* Points on libc's functions that synchronise, and on the returns from them. The guard is open. */
#ifndef ICHNAEA_RUNTIME_SYNC_FUNCTIONS_H
#define ICHNAEA_RUNTIME_SYNC_FUNCTIONS_H

#include "runtime/base/module.h"
#include "runtime/code/points.h"

/* Needs the runtime lock. */
void sync_function_arm(const struct module *module, const struct plan_item *item);

/* The thread is at the first instruction of the function. */
void sync_function_enter(struct thread *thread, const struct point *point);

/* A signal has come. If that is between a point and its instruction, the point will run again. */
void sync_function_interrupted(struct thread *thread, uintptr_t rip, uintptr_t rsp);

#endif
