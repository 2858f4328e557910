/* Which bytes a masked load or store, a gather or a scatter touches. */
#include "runtime/stub/access.h"

#include "runtime/objects/touch.h"
#include "runtime/x86/entry.h"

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

static void add_indexed(struct thread *thread, const struct instruction *instruction, uint64_t active)
{
    const struct lanes *lanes = &instruction->lanes;
    union vector indexes = {0};
    read_vector(lanes, lanes->index_register, (size_t)lanes->count * lanes->index_size, &indexes);
    uintptr_t addresses[16];
    unsigned count = 0;
    for (; active != 0; active &= active - 1) {
        const unsigned lane = (unsigned)__builtin_ctzll(active);
        struct operand element = instruction->operands[0];
        element.displacement +=
            (int64_t)((uint64_t)(lanes->index_size == 8 ? indexes.quads[lane] : indexes.words[lane]) << element.shift);
        addresses[count] = operand_address(&element, &thread->regs);

        /* Lanes that scatter to one place make one change. */
        bool repeated = false;
        for (unsigned earlier = 0; earlier < count; earlier++) {
            repeated |= addresses[earlier] == addresses[count] && element.use != SPAN_READ;
        }
        if (!repeated) {
            touch_add(thread, addresses[count++], lanes->element_size, element.use);
        }
    }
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

void lanes_add_spans(struct thread *thread, const struct instruction *instruction)
{
    const uint64_t active = active_lanes(&instruction->lanes);
    if (instruction->form == FORM_INDEXED) {
        add_indexed(thread, instruction, active);
    } else {
        add_masked(thread, instruction, active);
    }
}
