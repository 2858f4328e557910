#include "runtime/access/access.h"

#include "format/records.h"
#include "runtime/access/quick.h"
#include "runtime/access/stall.h"
#include "runtime/arch/thunk_run.h"
#include "runtime/arch/xstate.h"
#include "runtime/base/runtime.h"
#include "runtime/code/neighbours.h"
#include "runtime/code/policy.h"
#include "runtime/guard/program_memory.h"
#include "runtime/guard/views.h"
#include "runtime/objects/index.h"
#include "runtime/objects/line_locks.h"
#include "runtime/objects/observers.h"
#include "runtime/objects/touch.h"
#include "runtime/objects/unlocked.h"

#include <string.h>

#define LARGEST_UPDATE 16U

struct operand_views access_acquire(struct thread *thread, const struct instruction *instruction,
                                    const struct span spans[2])
{
    struct operand_views views = {0};
    /* The second operand's view may end the first's. */
    for (unsigned turn = 0; turn < (instruction->operand_count == 2 ? 4 : 1); turn++) {
        const struct span *span = &spans[turn % 2];
        if (unlikely(instruction->is_anchored)) {
            guard_acquire_in_place(thread, span->start, span->size);
        } else {
            views.of[turn % 2] = guard_acquire(thread, span->start, span->size);
        }
    }
    return views;
}

/* Runs the thunk through the views, and marks the instruction as done for fault recovery. False if it faulted. */
static bool access_run_thunk(struct thread *thread, const struct site *site, uintptr_t address,
                             struct operand_views views)
{
    const bool done = access_run_viewed(thread, site, address, views);
    if (done) {
        site_took_effect(thread, site);
    }
    return done;
}

const struct stack *access_begin(struct thread *thread, const struct site *site)
{
    if (runtime_is_threaded()) {
        unlocked_begin_anywhere(thread);
    }
    return touch_gather(thread, TRACE_MAX_EVENT_BYTES) != 0 ? stack_capture(thread, site_address(site)) : NULL;
}

void access_end(struct thread *thread, const struct stack *stack, bool has_happened)
{
    unlocked_end(thread);
    if (has_happened) {
        touch_log(thread, stack);
    }
    lines_unlock(thread);
}

void access_end_at(struct thread *thread, struct site *site, uintptr_t address, const struct stack *stack,
                   bool has_happened)
{
    access_end(thread, stack, has_happened);
    if (stack == NULL) {
        neighbours_count(thread, site, address);
    }
}

bool access_run(struct thread *thread, struct site *site, uintptr_t address, const struct span spans[2])
{
    const struct operand_views views = access_acquire(thread, &site->instruction, spans);
    const struct stack *stack = access_begin(thread, site);
    const bool done = access_run_thunk(thread, site, address, views);
    access_end_at(thread, site, address, stack, done);
    return done;
}

/* The runtime could not touch the span, so the instruction itself is to raise the fault. */
static bool rerun_for_fault(struct thread *thread, struct site *site, uintptr_t address, const struct span *span)
{
    touch_begin(thread);
    touch_add(thread, span->start, span->size, span->use);
    return access_run(thread, site, address, (const struct span[2]){*span});
}

/* Across the edge of the guarded pages, a copy is much cheaper than a view. The processor does not make such an access
 * in one piece either. The copy is aligned as the operand is. */
static bool run_across_edge(struct thread *thread, struct site *site, const struct span *span)
{
    _Alignas(LINE_BYTES) uint8_t room[2 * LINE_BYTES];
    uint8_t *copy = room + span->start % LINE_BYTES;
    const bool writes = (span->use & SPAN_WRITE) != 0;
    const struct stack *stack = access_begin(thread, site);
    const bool is_possible = (!writes || program_can_write(span->start, span->size)) &&
                             program_read(copy, span->start, span->size) == span->size;
    const bool done = is_possible && access_run_thunk(thread, site, (uintptr_t)copy, (struct operand_views){0});
    if (done && writes) {
        program_write(span->start, copy, span->size);
    }
    access_end(thread, stack, done);
    return is_possible ? done : rerun_for_fault(thread, site, span->start, span);
}

/* Under the lock a plain read-modify-write would be atomic, which hides the very race that is being hunted. So it
 * runs on a copy, between a load and a store that each take the lock. The copy is aligned as the operand is, since
 * some instructions fault otherwise. `displacement` is FORM_BIT's. */
static bool run_racy_update(struct thread *thread, struct site *site, const struct span *span, intptr_t displacement,
                            const void *early_load)
{
    uint8_t loaded[LARGEST_UPDATE] = {0};
    _Alignas(LARGEST_UPDATE) uint8_t room[2 * LARGEST_UPDATE];
    uint8_t *result = room + span->start % LARGEST_UPDATE;
    const struct stack *stack = stack_capture(thread, site_address(site));
    const struct registers before = thread->regs;
    thread->regs_before = &before;

    bool readable = true;
    if (early_load != NULL) {
        memcpy(loaded, early_load, span->size);
    } else {
        touch_lock(thread);
        readable = program_read(loaded, span->start, span->size) == span->size;
        lines_unlock(thread);
    }
    memcpy(result, loaded, sizeof loaded);
    bool stored = readable && thunk_run((uintptr_t)result - (uintptr_t)displacement, site->thunk);
    if (stored) {
        unlocked_begin_anywhere(thread);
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
        access_end(thread, NULL, false);
    }
    if (stored) {
        return true;
    }
    thread->regs = before;
    thread->regs_before = NULL;
    return rerun_for_fault(thread, site, span->start - (uintptr_t)displacement, span);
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
           (runtime_is_threaded() || page_has(span->start, PAGE_SHARED)) && index_may_overlap(span->start, span->size);
}

static bool run_whole_operands(struct thread *thread, struct site *site, const void *early_load)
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
    struct span spans[2] = {{address + (uintptr_t)displacement, first->size, first->use}};
    if (instruction->operand_count == 2) {
        const struct operand *second = &instruction->operands[1];
        spans[1] = (struct span){operand_address(second, &thread->regs), second->size, second->use};
    }
    /* What it reads is logged before what it writes. */
    for (unsigned turn = 0; turn < 2; turn++) {
        const struct span *span = &spans[turn ^ (spans[1].use == SPAN_READ)];
        touch_add(thread, span->start, span->size, span->use);
    }
    const bool is_alone = instruction->operand_count == 1 && instruction->is_explicit;
    if (is_alone && may_race(&spans[0])) {
        return run_racy_update(thread, site, &spans[0], displacement, early_load);
    }
    if (is_alone && displacement == 0 && first->size <= LINE_BYTES && (first->use & SPAN_ATOMIC) == 0 &&
        guard_divides(address, first->size)) {
        return run_across_edge(thread, site, &spans[0]);
    }
    const bool done = access_run(thread, site, address, spans);
    guard_count_access(address);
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
    const struct span spans[2] = {{area, xstate_offset(components, compacted, 64), operand->use}};
    touch_add(thread, area, spans[0].size, operand->use);
    const struct operand_views views = access_acquire(thread, instruction, spans);
    const struct stack *stack = access_begin(thread, site);
    const bool done = access_run_thunk(thread, site, area, views);
    if (done && operand->use == SPAN_WRITE) {
        guard_close_in_saved_state(area, components, compacted);
    }
    access_end_at(thread, site, area, stack, done);
    return done;
}

static bool run_unknown(struct thread *thread, struct site *site)
{
    report(GAP_INSTRUCTION,
           "The instruction at 0x%lx touched a watched page in a way that Ichnaea cannot record, so its accesses are "
           "missing.",
           site_address(site));
    guard_acquire_in_place(thread, 0, USER_ADDRESS_END);
    const bool done = thunk_run(operand_address(&site->instruction.operands[0], &thread->regs), site->thunk);
    if (done) {
        site_took_effect(thread, site);
    }
    return done;
}

static bool run_by_form(struct thread *thread, struct site *site, const void *early_load, uintptr_t *target)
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
        return run_unknown(thread, site);
    default:
        return run_whole_operands(thread, site, early_load);
    }
}

void access_run_loaded(struct thread *thread, struct site *site, const void *early_load)
{
    uintptr_t target = 0;
    site_count_hit(site);
    if (unlikely(thread->returns.is_check_due)) {
        object_hooks.touching_locals(thread);
    }
    thread->touch.is_held = unlikely(runtime_has(OPTION_STALL)) && early_load == NULL && stall_before(thread, site);
    guard_enter(thread);
    touch_begin(thread);
    const bool done = run_by_form(thread, site, early_load, &target);
    thread->touch.is_held = false;
    const enum form form = site->instruction.form;
    /* This comes first, since it may remove the patch whose stub the program would resume in. */
    touch_finish(thread);
    if (unlikely(site->is_out_of_date)) {
        patch_renew(site);
    }
    if (!done) {
        site_repeat(thread, site);
    } else if (form == FORM_CALL || form == FORM_JUMP || form == FORM_RETURN) {
        thread_continue_at(thread, target);
    } else {
        site_continue(thread, site);
    }
    guard_close(thread);
}

void access_run_any(struct thread *thread, struct site *site)
{
    access_run_loaded(thread, site, NULL);
}

site_action *access_action(const struct instruction *instruction)
{
    return quick_action(instruction) ?: access_run_any;
}
