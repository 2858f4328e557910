/* call, jmp and ret would leave a thunk, so their loads and stores are made one by one. */
#include "runtime/access/access.h"

#include "runtime/arch/thunk_run.h"
#include "runtime/objects/touch.h"

static bool move_word(struct thread *thread, struct site *site, uintptr_t address, enum span_use use)
{
    touch_begin(thread);
    touch_add(thread, address, sizeof(uint64_t), use);
    const struct view view = guard_acquire(thread, address, sizeof(uint64_t));
    const struct stack *stack = access_begin(thread, site);
    const bool done = thunk_run(view_address(view, address), use == SPAN_READ ? thunk_load_word : thunk_store_word);
    access_end_at(thread, site, address, stack, done);
    return done;
}

bool branch_run(struct thread *thread, struct site *site, uintptr_t *target)
{
    const struct instruction *instruction = &site->instruction;
    uint64_t *rsp = &thread->regs.gpr[RSP];

    if (instruction->is_explicit || instruction->form == FORM_RETURN) {
        if (!move_word(thread, site, operand_address(&instruction->operands[0], &thread->regs), SPAN_READ)) {
            return false;
        }
        *target = thread->spill;
    } else if (instruction->extra_register != NO_GPR) {
        *target = thread->regs.gpr[instruction->extra_register];
    } else {
        *target = instruction->immediate;
    }

    if (instruction->form == FORM_RETURN) {
        *rsp += sizeof(uint64_t) + instruction->immediate;
    } else if (instruction->form == FORM_CALL) {
        thread->spill = instruction_end(instruction);
        if (!move_word(thread, site, *rsp - sizeof(uint64_t), SPAN_WRITE)) {
            return false;
        }
        *rsp -= sizeof(uint64_t);
    }
    thread->recovery_pc = *target;
    return true;
}
