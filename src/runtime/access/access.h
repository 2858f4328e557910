/* Running an instruction that may touch a guarded page, and logging what it does to objects. */
#ifndef ICHNAEA_RUNTIME_ACCESS_ACCESS_H
#define ICHNAEA_RUNTIME_ACCESS_ACCESS_H

#include "runtime/arch/span.h"
#include "runtime/arch/thunk_run.h"
#include "runtime/code/site.h"
#include "runtime/guard/views.h"
#include "runtime/unwind/stacks.h"

site_action *access_action(const struct instruction *instruction);

/* The action that serves any instruction. */
site_action access_run_any;

/* The same for an unlocked read-modify-write that has made its load already, if `early_load` is not NULL. */
void access_run_loaded(struct thread *thread, struct site *site, const void *early_load);

/* What the files of this folder share. The guard is open. */

/* Where an instruction is to find its operands. */
struct operand_views {
    struct view of[2];
};

/* Gets views of the spans that the instruction's operands touch. Call before access_begin. */
struct operand_views access_acquire(struct thread *thread, const struct instruction *instruction,
                                    const struct span spans[2]);

/* thunk_run for the site's own thunk. `address` is the explicit operand's own, if there is one. An implicit operand is
 * sent to its view by adding the distance to its register for a moment. */
ALWAYS_INLINE bool access_run_viewed(struct thread *thread, const struct site *site, uintptr_t address,
                                     struct operand_views views)
{
    const struct instruction *instruction = &site->instruction;
    uint64_t *gpr = thread->regs.gpr;
    for (unsigned i = instruction->is_explicit; i < instruction->operand_count; i++) {
        gpr[instruction->operands[i].base] += (uint64_t)views.of[i].distance;
    }
    const bool done = thunk_run(view_address(views.of[0], address), site->thunk);
    for (unsigned i = instruction->is_explicit; i < instruction->operand_count; i++) {
        gpr[done && instruction->is_leave ? RSP : instruction->operands[i].base] -= (uint64_t)views.of[i].distance;
    }
    return done;
}

/* Locks the spans added since touch_begin, and keeps their objects' old bytes. NULL if they hold no object. */
const struct stack *access_begin(struct thread *thread, const struct site *site);

/* Logs the pieces if the access has happened, and unlocks. */
void access_end(struct thread *thread, const struct stack *stack, bool has_happened);

/* access_end, which also counts an access that met no object. */
void access_end_at(struct thread *thread, struct site *site, uintptr_t address, const struct stack *stack,
                   bool has_happened);

/* Acquires the spans, and runs the site's thunk between access_begin and access_end. False if it faulted. */
bool access_run(struct thread *thread, struct site *site, uintptr_t address, const struct span spans[2]);

/* Each returns false if the instruction faulted, or is to be run again for the rest of its work. */
bool lanes_run(struct thread *thread, struct site *site);
bool string_run(struct thread *thread, struct site *site);
bool branch_run(struct thread *thread, struct site *site, uintptr_t *target);

#endif
