/*
 * Frames of Go's code, which has no .eh_frame. Its function table gives the size of the frame at each instruction.
 *
 * A thread goes back and forth between a goroutine's stack and its own, g0, on which the scheduler and C run. The few
 * functions that change stacks have a role, which says where they have left word of the other. The guard is open.
 */
#ifndef ICHNAEA_RUNTIME_UNWIND_GO_FRAMES_H
#define ICHNAEA_RUNTIME_UNWIND_GO_FRAMES_H

#include "format/plan_go.h"
#include "runtime/base/module.h"
#include "runtime/unwind/walk.h"

/* Fills in the rule and the role, if `address` is Go's. `item` is the module's PLAN_GO. */
void go_frame_describe(struct frame_info *info, const struct module *module, const struct plan_item *item,
                       uintptr_t address);

/* For a frame with a role: moves the walk's rsp to the stack that the function was called on. It sets `*caller` if the
 * function has no frame there, and rsp is then the caller's. False if the walk ends here. */
bool go_frame_change_stack(struct walk *walk, uintptr_t *caller);

#endif
