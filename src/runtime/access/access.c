#include "runtime/access/access.h"

#include "format/records.h"
#include "runtime/access/quick.h"
#include "runtime/arch/thunk_run.h"
#include "runtime/arch/xstate.h"
#include "runtime/base/runtime.h"
#include "runtime/code/neighbours.h"
#include "runtime/guard/program_memory.h"
#include "runtime/guard/views.h"
#include "runtime/objects/line_locks.h"
#include "runtime/objects/touch.h"

#include <string.h>

#define LARGEST_UPDATE 16U

bool access_run_thunk(struct thread *thread, const struct site *site, uintptr_t address)
{
    const bool done = thunk_run(address, site->thunk);
    if (done) {
        site_took_effect(thread, site);
    }
    return done;
}

const struct stack *access_begin(struct thread *thread, const struct site *site)
{
    return touch_gather(thread, TRACE_MAX_EVENT_BYTES) != 0 ? stack_capture(thread, site_address(site)) : NULL;
}

void access_end(struct thread *thread, const struct stack *stack, bool has_happened)
{
    if (has_happened) {
        touch_log(thread, stack);
    }
    lines_unlock(thread);
}

bool access_run(struct thread *thread, struct site *site, uintptr_t address, size_t movable, const void *thunk)
{
    const struct stack *stack = access_begin(thread, site);
    if (stack == NULL) {
        neighbours_count(site, address);
    }
    if (movable != 0) {
        address = view_address(guard_acquire(thread, address, movable, SPAN_READ | SPAN_WRITE), address);
    }
    const bool done = thunk == site->thunk ? access_run_thunk(thread, site, address) : thunk_run(address, thunk);
    guard_release(thread);
    access_end(thread, stack, done);
    return done;
}

/* Under the lock a plain read-modify-write would be atomic, which hides the very race that is being hunted. So it
 * runs on a copy, between a load and a store that each take the lock. `displacement` is FORM_BIT's. */
static bool run_racy_update(struct thread *thread, struct site *site, const struct span *span, intptr_t displacement)
{
    _Alignas(LARGEST_UPDATE) uint8_t loaded[LARGEST_UPDATE] = {0};
    _Alignas(LARGEST_UPDATE) uint8_t result[LARGEST_UPDATE];
    const struct stack *stack = stack_capture(thread, site_address(site));
    const struct registers before = thread->regs;
    thread->regs_before = &before;

    touch_lock(thread);
    const bool readable = program_read(loaded, span->start, span->size) == span->size;
    lines_unlock(thread);
    memcpy(result, loaded, sizeof result);
    bool stored = readable && thunk_run((uintptr_t)result - (uintptr_t)displacement, site->thunk);
    if (stored) {
        touch_gather(thread, span->size);
        stored = program_store(span->start, result, span->size);
        if (stored) {
            thread->regs_before = NULL;
            site_took_effect(thread, site);
        }
        const struct access how = {.via = ACCESS_VIA_CPU, .stack = stack, .loaded = loaded};
        for (size_t i = 0; stored && i < touch_piece_count(thread); i++) {
            touch_log_piece(thread, touch_piece(thread, i), span, &how);
        }
        lines_unlock(thread);
    }
    if (stored) {
        return true;
    }
    /* Let the instruction itself raise the fault. */
    thread->regs = before;
    thread->regs_before = NULL;
    thread->touch.pieces.size = 0;
    return access_run(thread, site, span->start - (uintptr_t)displacement, 0, site->thunk);
}

static intptr_t bit_displacement(const struct instruction *instruction, const struct registers *regs)
{
    const unsigned size = instruction->operands[0].size;
    const unsigned unused_bits = 64 - 8 * size;
    const int64_t bit = (int64_t)(regs->gpr[instruction->extra_register] << unused_bits) >> unused_bits;
    return (bit >> 3) & -(int64_t)size;
}

static bool may_race(const struct span *span)
{
    return span->use == (SPAN_READ | SPAN_WRITE) && span->size <= LARGEST_UPDATE &&
           (runtime_is_threaded() || page_has(span->start, PAGE_SHARED));
}

static bool run_whole_operands(struct thread *thread, struct site *site)
{
    const struct instruction *instruction = &site->instruction;
    const struct operand *first = &instruction->operands[0];
    const uintptr_t address = operand_address(first, &thread->regs);
    intptr_t displacement = 0;
    if (instruction->form == FORM_BIT) {
        displacement = bit_displacement(instruction, &thread->regs);
    } else if (instruction->form == FORM_XLAT) {
        displacement = (uint8_t)thread->regs.gpr[RAX];
    } else if (instruction->form == FORM_LINE) {
        displacement = -(intptr_t)(address % first->size);
    }
    const struct span span = {address + (uintptr_t)displacement, first->size, first->use};

    /* What it reads is logged before what it writes. */
    const struct operand *second = instruction->operand_count == 2 ? &instruction->operands[1] : NULL;
    if (second != NULL && second->use == SPAN_READ) {
        touch_add(thread, operand_address(second, &thread->regs), second->size, second->use);
    }
    const bool is_movable = second == NULL && instruction->is_explicit && displacement == 0;
    (is_movable ? touch_add_movable : touch_add)(thread, span.start, span.size, span.use);
    if (second != NULL && second->use != SPAN_READ) {
        touch_add(thread, operand_address(second, &thread->regs), second->size, second->use);
    }
    if (thread->touch.spans.size != 0 && second == NULL && instruction->is_explicit && may_race(&span)) {
        return run_racy_update(thread, site, &span, displacement);
    }
    const bool done = access_run(thread, site, address, is_movable ? span.size : 0, site->thunk);
    if (is_movable) {
        guard_count_access(address);
    }
    return done;
}

static bool run_xstate(struct thread *thread, struct site *site)
{
    const struct instruction *instruction = &site->instruction;
    const struct operand *operand = &instruction->operands[0];
    const uintptr_t area = operand_address(operand, &thread->regs);
    uint64_t components = (thread->regs.gpr[RDX] << 32 | (uint32_t)thread->regs.gpr[RAX]) & cpu_enabled_state();
    bool compacted = instruction->compacts;
    uint64_t layout = 0;
    if (operand->use == SPAN_READ && program_load(area + XSTATE_HEADER + 8, &layout) && layout >> 63 != 0) {
        compacted = true;
        components = layout & cpu_enabled_state();
    }
    if (operand->use == SPAN_WRITE && !compacted) {
        /* It keeps the header's bits for the components that it was not asked to save. */
        touch_add(thread, area + XSTATE_HEADER, sizeof components, SPAN_READ);
    }
    touch_add(thread, area, xstate_offset(components, compacted, 64), operand->use);
    const struct stack *stack = access_begin(thread, site);
    if (stack == NULL) {
        neighbours_count(site, area);
    }
    const bool done = access_run_thunk(thread, site, area);
    if (done && operand->use == SPAN_WRITE) {
        guard_close_in_saved_state(area, components, compacted);
    }
    access_end(thread, stack, done);
    return done;
}

static bool run_by_form(struct thread *thread, struct site *site, uintptr_t *target)
{
    const struct instruction *instruction = &site->instruction;
    switch (instruction->form) {
    case FORM_STRING:
        return string_run(thread, site);
    case FORM_CALL:
    case FORM_JUMP:
    case FORM_RETURN:
        return branch_run(thread, site, target);
    case FORM_XSTATE:
        return run_xstate(thread, site);
    case FORM_MASKED:
    case FORM_INDEXED:
        return lanes_run(thread, site);
    case FORM_UNKNOWN:
        report(GAP_INSTRUCTION,
               "The instruction at 0x%lx touched a watched page in a way that cannot be followed, "
               "so its accesses are missing.",
               site_address(site));
        return access_run_thunk(thread, site, operand_address(&instruction->operands[0], &thread->regs));
    default:
        return run_whole_operands(thread, site);
    }
}

void access_run_any(struct thread *thread, struct site *site)
{
    uintptr_t target = 0;
    site->hits++;
    guard_enter(thread);
    touch_begin(thread);
    const bool done = run_by_form(thread, site, &target);
    const enum form form = site->instruction.form;
    /* This comes first, since it may remove the patch whose stub the program would resume in. */
    touch_finish(thread);
    if (!done) {
        site_repeat(thread, site);
    } else if (form == FORM_CALL || form == FORM_JUMP || form == FORM_RETURN) {
        thread_continue_at(thread, target);
    } else {
        site_continue(thread, site);
    }
    guard_close(thread);
}

site_action *access_action(const struct instruction *instruction)
{
    const bool simple = instruction->form == FORM_PLAIN && instruction->operand_count == 1 &&
                        instruction->operands[0].size - 1 < LINE_BYTES;
    return simple ? quick_run : access_run_any;
}
