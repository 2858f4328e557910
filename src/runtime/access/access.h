/* Running an instruction that may touch a guarded page, and logging what it does to objects. */
#ifndef ICHNAEA_RUNTIME_ACCESS_ACCESS_H
#define ICHNAEA_RUNTIME_ACCESS_ACCESS_H

#include "runtime/code/site.h"
#include "runtime/unwind/stacks.h"

site_action *access_action(const struct instruction *instruction);

/* The action that serves any instruction. */
site_action access_run_any;

/* What the files of this folder share. The guard is open. */

/* Runs the site's own thunk, and marks the instruction as done for fault recovery. False if it faulted. */
bool access_run_thunk(struct thread *thread, const struct site *site, uintptr_t address);

/* Locks the spans added since touch_begin, and keeps their objects' old bytes. NULL if they hold no object. */
const struct stack *access_begin(struct thread *thread, const struct site *site);

/* Logs the pieces if the access has happened, and unlocks. */
void access_end(struct thread *thread, const struct stack *stack, bool has_happened);

/* Runs any thunk between access_begin and access_end. False if it faulted. `movable` is the size of its one span if
 * that came from touch_add_movable, else 0. */
bool access_run(struct thread *thread, struct site *site, uintptr_t address, size_t movable, const void *thunk);

/* Each returns false if the instruction faulted, or is to be run again for the rest of its work. */
bool lanes_run(struct thread *thread, struct site *site);
bool string_run(struct thread *thread, struct site *site);
bool branch_run(struct thread *thread, struct site *site, uintptr_t *target);

#endif
