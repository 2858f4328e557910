/* Which bytes a masked load or store, a gather or a scatter touches. */
#include "runtime/access/access.h"

#include "runtime/arch/vectors.h"
#include "runtime/objects/touch.h"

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

static bool run_indexed(struct thread *thread, struct site *site, uint64_t active)
{
    const struct instruction *instruction = &site->instruction;
    const unsigned use = instruction->operands[0].use;
    const size_t size = instruction->lanes.element_size;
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
    const bool done = access_run_thunk(thread, site, 0);

    /* After a fault, the mask has the lanes that are still to do. */
    const uint64_t left = done ? 0 : active_lanes(&instruction->lanes);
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
    const uint64_t active = active_lanes(&instruction->lanes);
    if (instruction->form == FORM_INDEXED) {
        return run_indexed(thread, site, active);
    }
    add_masked(thread, instruction, active);
    return access_run(thread, site, operand_address(&instruction->operands[0], &thread->regs), 0, site->thunk);
}
