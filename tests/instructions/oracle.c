/*
 * The expected bytes come from two sources.
 *
 * The first is experiment. A byte is written if the case changes it, starting from its value or from the inverse, and
 * read if inverting it changes the outcome. That is exact for moves, whatever their masks, and otherwise a lower bound.
 *
 * The second is the operand's stated size at its address, which is exact where no mask applies.
 */
#include "oracle.h"

#include <stdio.h>
#include <string.h>

enum { MUST_READ = 1, MUST_WRITE = 2, MAY_READ = 4, MAY_WRITE = 8 };

static uint8_t marks[ARENA_SIZE];

static void mark(uintptr_t start, size_t size, unsigned how)
{
    for (size_t i = 0; i < size; i++)
        marks[start - ARENA + i] |= how;
}

static bool differs_elsewhere(const struct trial *trial, const struct outcome *a, struct outcome *b, uintptr_t place)
{
    bool differs = memcmp(&a->machine, &b->machine, offsetof(struct machine, signal_rip)) != 0;
    for (size_t i = 0; i < trial->region_count; i++) {
        const struct region *region = &trial->regions[i];
        if (place - region->start < region->size)
            b->bytes[i][place - region->start] = a->bytes[i][place - region->start];
        differs |= memcmp(a->bytes[i], b->bytes[i], region->size) != 0;
    }
    return differs;
}

static void invert(struct trial *trial, uintptr_t place)
{
    for (struct region *region = trial->regions; region < trial->regions + trial->region_count; region++) {
        if (place - region->start < region->size)
            region->bytes[place - region->start] ^= 0xff;
    }
}

static void mark_by_experiment(struct trial *trial, const struct outcome *outcome, size_t index)
{
    static struct outcome other;
    const struct region *region = &trial->regions[index];
    for (size_t i = 0; i < region->size; i++) {
        uint8_t before = region->bytes[i];
        uint8_t after = outcome->bytes[index][i];
        invert(trial, region->start + i);
        trial_run(trial, &other);
        invert(trial, region->start + i);
        uint8_t after_inverted = other.bytes[index][i];
        bool written = after != before || (after_inverted ^ before) != 0xff;
        bool read =
            (written && after != after_inverted) || differs_elsewhere(trial, outcome, &other, region->start + i);
        mark(region->start + i, 1, (read ? MUST_READ : 0) | (written ? MUST_WRITE : 0));
    }
}

static void mark_by_stated_size(const struct trial *trial, const struct outcome *outcome, const struct region *region)
{
    const struct instruction *instruction = &trial->instruction;
    ZydisMaskMode masking = instruction->decoded.avx.mask.mode;
    bool masked = masking != ZYDIS_MASK_MODE_INVALID && masking != ZYDIS_MASK_MODE_DISABLED;
    unsigned must = (region->operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ ? MUST_READ : 0) |
                    (region->operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE ? MUST_WRITE : 0);
    uintptr_t start = region->address;
    size_t size = region->operand->size / 8;

    if (outcome->machine.signal) {
        mark(region->start, region->size, MAY_READ);
    } else if (instruction_is_named(instruction, "@(nop|*prefetch*|cldemote|*maskmov*|*gather*|*scatter*)") ||
               (masked &&
                instruction_is_named(instruction, "@(vmovdq*|vmov[aus]p[sd]|vmovs[sdh]|*compress*|*expand*)"))) {
        return;
    } else if (instruction_is_named(instruction, "@(clflush*|clwb)")) {
        mark(start & ~(uintptr_t)63, 128, MAY_READ);
    } else if (instruction_is_named(instruction, "?(f)x@(save|rstor)*")) {
        mark(start, region->size - 2 * (start - region->start), must & MUST_WRITE ? MAY_READ | MAY_WRITE : MAY_READ);
    } else if (masked) {
        mark(start, size, must * MAY_READ);
    } else if (instruction->decoded.attributes &
               (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE)) {
        size_t total = size * (trial->machine.registers[RCX] - outcome->machine.registers[RCX]);
        mark(trial->machine.flags & DIRECTION_FLAG ? start + size - total : start, total, must);
    } else {
        mark(start, size, must);
    }
}

static void print_ranges_in(uintptr_t object, size_t size, unsigned how)
{
    for (uintptr_t end = object; end < object + size; end++) {
        uintptr_t start = end;
        while (end < object + size && (marks[end - ARENA] & how))
            end++;
        if (end > start)
            printf("%#lx+%lu ", start, end - start);
    }
}

static void print_ranges(unsigned how)
{
    putchar('\t');
    print_ranges_in(GUARDED, EDGE_OBJECT_SIZE, how);
    print_ranges_in(OBJECT, OBJECT_SIZE, how);
    print_ranges_in(GUARDED_END - EDGE_OBJECT_SIZE, EDGE_OBJECT_SIZE, how);
}

void oracle_print(struct trial *trial, const struct outcome *outcome)
{
    bool overlap = trial->region_count == 2 &&
                   trial->regions[0].start < trial->regions[1].start + trial->regions[1].size &&
                   trial->regions[1].start < trial->regions[0].start + trial->regions[0].size;
    memset(marks, 0, sizeof marks);
    for (size_t i = 0; i < trial->region_count; i++) {
        if (!outcome->machine.signal && !trial->bytes_are_prescribed && !overlap)
            mark_by_experiment(trial, outcome, i);
        mark_by_stated_size(trial, outcome, &trial->regions[i]);
    }
    print_ranges(MUST_READ);
    print_ranges(MUST_READ | MAY_READ);
    print_ranges(MUST_WRITE);
    print_ranges(MUST_WRITE | MAY_WRITE);
}
