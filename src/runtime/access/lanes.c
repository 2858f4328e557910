/* Which bytes a masked load or store, a gather or a scatter touches. */
#include "runtime/access/access.h"

#include "runtime/arch/vectors.h"
#include "runtime/objects/touch.h"

#include <string.h>

#define MOST_LANES 16U

union vector {
    int8_t bytes[64];
    int32_t words[16];
    int64_t quads[8];
};

static void read_vector(const struct lanes *lanes, unsigned number, size_t size, union vector *vector)
{
    if (lanes->is_evex) {
        vector_read_zmm(number, vector);
    } else if (size > 16) {
        vector_read_ymm(number, vector);
    } else {
        vector_read_xmm(number, vector);
    }
}

static uint64_t active_lanes(const struct lanes *lanes)
{
    union vector mask = {0};
    if (lanes->mask_kind == MASK_OPMASK) {
        vector_read_mask(lanes->mask_register, &mask);
        return (uint64_t)mask.quads[0] & UINT64_MAX >> (64 - lanes->count);
    }
    if (lanes->mask_kind == MASK_MM_SIGNS) {
        vector_read_mm(lanes->mask_register, &mask);
    } else {
        read_vector(lanes, lanes->mask_register, (size_t)lanes->count * lanes->element_size, &mask);
    }
    uint64_t active = 0;
    for (unsigned lane = 0; lane < lanes->count; lane++) {
        active |= (uint64_t)(mask.bytes[(lane + 1) * lanes->element_size - 1] < 0) << lane;
    }
    return active;
}

static uintptr_t lane_address(const struct thread *thread, const struct instruction *instruction, unsigned lane)
{
    const struct lanes *lanes = &instruction->lanes;
    union vector indexes = {0};
    read_vector(lanes, lanes->index_register, (size_t)lanes->count * lanes->index_size, &indexes);
    struct operand element = instruction->operands[0];
    element.displacement +=
        (int64_t)((uint64_t)(lanes->index_size == 8 ? indexes.quads[lane] : indexes.words[lane]) << element.shift);
    return operand_address(&element, &thread->regs);
}

/* Makes the mask of a gather or a scatter select these lanes. */
static void set_active_lanes(const struct lanes *lanes, uint64_t active)
{
    union vector mask = {0};
    if (lanes->mask_kind == MASK_OPMASK) {
        vector_write_mask(lanes->mask_register, &active);
        return;
    }
    FOR_EACH_BIT (lane, active) {
        memset(mask.bytes + lane * lanes->element_size, -1, lanes->element_size);
    }
    vector_write_ymm(lanes->mask_register, &mask);
}

/* The lanes share a base register, and so a view. Returns the first of them, as many as have the same. */
static uint64_t acquire_lanes(struct thread *thread, const struct instruction *instruction, uint64_t active,
                              struct operand_views *views)
{
    uint64_t taken = 0;
    FOR_EACH_BIT (lane, active) {
        const struct span spans[2] = {
            {lane_address(thread, instruction, (unsigned)lane), instruction->lanes.element_size, 0}};
        const struct operand_views next = access_acquire(thread, instruction, spans);
        if (taken != 0 && next.of[0].distance != views->of[0].distance) {
            break;
        }
        *views = next;
        taken |= UINT64_C(1) << lane;
    }
    return taken;
}

/* Runs it for the first of its lanes. False if they faulted, or some remain. */
static bool run_indexed(struct thread *thread, struct site *site, uint64_t wanted)
{
    const struct instruction *instruction = &site->instruction;
    const struct operand *operand = &instruction->operands[0];
    const unsigned use = operand->use;
    const size_t size = instruction->lanes.element_size;
    struct operand_views views = {0};
    const uint64_t active = acquire_lanes(thread, instruction, wanted, &views);
    uintptr_t addresses[MOST_LANES];
    uint8_t lane_of_span[MOST_LANES];
    FOR_EACH_BIT (lane, active) {
        addresses[lane] = lane_address(thread, instruction, (unsigned)lane);
        uintptr_t start = addresses[lane];
        uintptr_t end = start + size;
        /* Each byte changes once, however many lanes scatter to it. */
        FOR_EACH_BIT (earlier, use != SPAN_READ ? active & ((UINT64_C(1) << lane) - 1) : 0) {
            if (addresses[earlier] <= addresses[lane]) {
                start = max_u64(start, addresses[earlier] + size);
            } else {
                end = min_u64(end, addresses[earlier]);
            }
        }
        lane_of_span[thread->touch.spans.size / sizeof(struct span)] = (uint8_t)lane;
        touch_add(thread, start, start < end ? end - start : 0, use);
    }
    const struct stack *stack = access_begin(thread, site);
    if (active != wanted) {
        set_active_lanes(&instruction->lanes, active);
    }
    const bool is_unharmed =
        access_run_viewed(thread, site, operand->base != NO_GPR ? thread->regs.gpr[operand->base] : 0, views);

    /* After a fault, the mask has the lanes that are still to do. */
    const uint64_t left = is_unharmed ? 0 : active_lanes(&instruction->lanes);
    const bool done = is_unharmed && active == wanted;
    if (done) {
        site_took_effect(thread, site);
    } else if (active != wanted) {
        set_active_lanes(&instruction->lanes, left | (wanted & ~active));
    }
    for (size_t i = 0; i < touch_piece_count(thread); i++) {
        struct piece *piece = touch_piece(thread, i);
        piece->size = (left >> lane_of_span[piece->span] & 1U) == 0 ? piece->size : 0;
    }
    access_end(thread, stack, true);
    return done;
}

static void add_masked(struct thread *thread, const struct instruction *instruction, uint64_t active)
{
    const struct lanes *lanes = &instruction->lanes;
    const struct operand *operand = &instruction->operands[0];
    const unsigned elements = operand->size / lanes->element_size;

    /* A broadcast feeds many lanes from each element. */
    uint64_t touched = 0;
    for (unsigned taken = 0; active != 0; active &= active - 1, taken++) {
        touched |= UINT64_C(1) << (lanes->packed ? taken : (unsigned)__builtin_ctzll(active)) % elements;
    }
    const uintptr_t address = operand_address(operand, &thread->regs);
    for (size_t first = 0; first < elements; first++) {
        size_t end = first;
        while (end < elements && (touched >> end & 1U) != 0) {
            end++;
        }
        touch_add(thread, address + first * lanes->element_size, (end - first) * lanes->element_size, operand->use);
        first = end;
    }
}

bool lanes_run(struct thread *thread, struct site *site)
{
    const struct instruction *instruction = &site->instruction;
    if (instruction->form == FORM_MASKED) {
        /* Some instructions fault on lanes that they leave alone, so the view has them all. */
        const struct operand *operand = &instruction->operands[0];
        const struct span spans[2] = {{operand_address(operand, &thread->regs), operand->size, operand->use}};
        add_masked(thread, instruction, active_lanes(&instruction->lanes));
        return access_run(thread, site, spans[0].start, spans);
    }
    bool finished = run_indexed(thread, site, active_lanes(&instruction->lanes));
    while (!finished && thread->deferred == 0) {
        touch_begin(thread);
        finished = run_indexed(thread, site, active_lanes(&instruction->lanes));
    }
    return finished;
}
