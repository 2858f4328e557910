#include "trial.h"

#include <string.h>

enum { PAGE = 4096, MARGIN = 16, REACH = 160, SAVE_AREA_SIZE = 832, SAVED_COMPONENTS = 7, MAX_REPEATS = 10 };
enum { OPERAND_DISTANCE = 2 * REACH + 64 };

static bool is_repeated(const struct instruction *instruction)
{
    return instruction->decoded.attributes & (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE);
}

/* The register that holds a bit test's offset, or -1. */
static int bit_offset_register(const struct instruction *instruction)
{
    bool has_one =
        instruction_is_named(instruction, "bt?([crs])") && instruction->operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER;
    return has_one ? register_number(instruction->operands[1].reg.value) : -1;
}

static bool saves_state(const struct instruction *instruction)
{
    return instruction_is_named(instruction, "x@(save|rstor)*");
}

static size_t count_uses(const struct instruction *instruction, int number)
{
    size_t uses = 0;
    for (size_t i = 0; i < instruction->decoded.operand_count && number >= 0; i++) {
        const ZydisDecodedOperand *operand = &instruction->operands[i];
        if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER)
            uses += register_number(operand->reg.value) == number;
        if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
            uses += (register_number(operand->mem.base) == number) + (register_number(operand->mem.index) == number);
    }
    return uses;
}

bool trial_can_place_operands(const struct instruction *instruction)
{
    const ZydisDecodedOperand *first = &instruction->operands[0];
    if (count_uses(instruction, bit_offset_register(instruction)) > 1)
        return false;
    if (instruction->decoded.mnemonic == ZYDIS_MNEMONIC_CALL && first->type == ZYDIS_OPERAND_TYPE_REGISTER)
        return first->reg.value != ZYDIS_REGISTER_RSP;
    for (size_t i = 0; i < instruction->decoded.operand_count_visible; i++) {
        if (!operand_is_memory(&instruction->operands[i]))
            continue;
        const ZydisDecodedOperandMem *memory = &instruction->operands[i].mem;
        int base = register_number(memory->base);
        int index = register_number(memory->index);
        /* Some operands need address registers that have no other use. With FS, for example, the base register makes up
         * for a segment base that differs between the processes. */
        bool exclusive = memory->segment == ZYDIS_REGISTER_FS || saves_state(instruction) ||
                         (base == RSP && index >= 0) || instruction_is_named(instruction, "movdir64b");
        if ((base >= 0 && base == index) ||
            (exclusive &&
             count_uses(instruction, base) + count_uses(instruction, index) > (size_t)(base >= 0) + (index >= 0)))
            return false;
    }
    return true;
}

/* Atomic operations stay within a cache line, since a split lock stalls the whole machine. */
static bool is_atomic(const struct instruction *instruction)
{
    return (instruction->decoded.attributes & ZYDIS_ATTRIB_HAS_LOCK) ||
           instruction->decoded.mnemonic == ZYDIS_MNEMONIC_XCHG;
}

static uintptr_t align_mostly(const struct instruction *instruction, uintptr_t address)
{
    return is_atomic(instruction) || random_below(3) ? address & ~(uintptr_t)63 : address;
}

uintptr_t place_in_object(const struct instruction *instruction)
{
    uintptr_t address = random_below(4) ? OBJECT + 512 + random_below(1024) : GUARDED + PAGE - random_below(32);
    return align_mostly(instruction, address);
}

static uintptr_t place_anywhere(const struct instruction *instruction)
{
    const uintptr_t places[] = {OBJECT, OBJECT + OBJECT_SIZE, OBJECT - 1024, GUARDED_END, UNGUARDED + 1024};
    return align_mostly(instruction, places[random_below(sizeof places / sizeof places[0])] - random_below(16));
}

/* One of the operands gets bytes on both sides of the edge, if it has two bytes and may be unaligned. */
static uintptr_t place_across(const struct instruction *instruction, uintptr_t edge)
{
    size_t size = 2;
    size_t operands = 0;
    for (size_t i = 0; i < instruction->decoded.operand_count; i++) {
        const ZydisDecodedOperand *operand = &instruction->operands[i];
        operands += operand_is_memory(operand);
        if (operand_is_memory(operand) && operand->size / 8U > size)
            size = operand->size / 8U;
    }
    uintptr_t address = edge - 1 - random_below(size - 1);
    if (is_atomic(instruction) || instruction_is_named(instruction, "?(f)x@(save|rstor)*"))
        address &= ~(uintptr_t)63;
    return address - (operands > 1 ? random_below(2) * OPERAND_DISTANCE : 0);
}

static uintptr_t place(const struct instruction *instruction, enum placement placement)
{
    if (placement == IN_OBJECT)
        return place_in_object(instruction);
    if (placement == ANYWHERE)
        return place_anywhere(instruction);
    return place_across(instruction, placement == INTO_GUARDED ? GUARDED : GUARDED_END);
}

static uintptr_t segment_base(const ZydisDecodedOperand *operand)
{
    return operand->mem.segment == ZYDIS_REGISTER_FS ? (uintptr_t)__builtin_thread_pointer() : 0;
}

static uintptr_t operand_address(const struct trial *trial, const ZydisDecodedOperand *operand)
{
    const ZydisDecodedInstruction *decoded = &trial->instruction.decoded;
    const uint64_t *registers = trial->machine.registers;
    int base = register_number(operand->mem.base);
    int index = register_number(operand->mem.index);
    int bit_offset = bit_offset_register(&trial->instruction);
    bool hidden = operand->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN;
    bool is_stack = base == RSP && hidden && !instruction_is_named(&trial->instruction, "movdir64b");

    uint64_t address = (uint64_t)operand->mem.disp.value + (base >= 0 ? registers[base] : 0);
    if (decoded->mnemonic == ZYDIS_MNEMONIC_XLAT)
        address += registers[RAX] & 0xff;
    else if (index >= 0)
        address += registers[index] * operand->mem.scale;
    if (operand->mem.base == ZYDIS_REGISTER_RIP)
        address += trial->code + decoded->length;
    if (is_stack && (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
        address -= operand->size / 8;
    if (base == RSP && !hidden && decoded->mnemonic == ZYDIS_MNEMONIC_POP)
        address += operand->size / 8;
    if (bit_offset >= 0)
        address += (uint64_t)((int64_t)registers[bit_offset] >> __builtin_ctz(operand->size)) * (operand->size / 8);
    return (decoded->address_width == 32 && !hidden ? (uint32_t)address : address) + segment_base(operand);
}

static void shorten_indices(struct trial *trial, ZydisRegister vector)
{
    size_t width = instruction_is_named(&trial->instruction, "*@(gather|scatter)q*") ? 8 : 4;
    for (unsigned byte = 0; byte < ZydisRegisterGetWidth(ZYDIS_MACHINE_MODE_LONG_64, vector) / 8U; byte += width) {
        int64_t index = (int64_t)random_below(32) - 16;
        memcpy(machine_vector_byte(&trial->machine, ZydisRegisterGetId(vector), byte), &index, width);
    }
}

static void point_operand_at(struct trial *trial, const ZydisDecodedOperand *operand, uintptr_t target)
{
    int base = register_number(operand->mem.base);
    int index = register_number(operand->mem.index);
    if (operand->mem.type == ZYDIS_MEMOP_TYPE_VSIB)
        shorten_indices(trial, operand->mem.index);
    if (base >= 0) {
        trial->machine.registers[base] += target - operand_address(trial, operand);
    } else if (index >= 0) {
        trial->machine.registers[index] = 0;
        trial->machine.registers[index] = (target - operand_address(trial, operand)) / operand->mem.scale;
    }
}

static void set_implied_registers(struct trial *trial)
{
    const struct instruction *instruction = &trial->instruction;
    uint64_t *registers = trial->machine.registers;
    int bit_offset = bit_offset_register(instruction);
    if (is_repeated(instruction))
        registers[RCX] = random_below(MAX_REPEATS);
    if (bit_offset >= 0)
        registers[bit_offset] = random_below(2048) - 1024;
    if (saves_state(instruction)) {
        registers[RAX] = SAVED_COMPONENTS;
        registers[RDX] = 0;
    }
    if (instruction->decoded.mnemonic == ZYDIS_MNEMONIC_CALL &&
        instruction->operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER)
        registers[register_number(instruction->operands[0].reg.value)] = case_branch_target(trial->code);
}

/* Some instructions fault or jump away on random bytes, so they are given valid ones. */
static void make_loadable(struct trial *trial, struct region *region)
{
    const struct instruction *instruction = &trial->instruction;
    uint8_t *bytes = region->bytes + (region->address - region->start);
    uint64_t word = 0;
    if (instruction_is_named(instruction, "?(f)xrstor*")) {
        struct machine other;
        machine_randomise(&other);
        other.extended[512] &= SAVED_COMPONENTS;
        memcpy(bytes, other.extended, region->size - 2 * MARGIN);
        return;
    }
    if (instruction_is_named(instruction, "ldtilecfg")) {
        memset(bytes, 0, region->size - 2 * MARGIN);
        trial->bytes_are_prescribed = true;
        return;
    }
    if (instruction_is_named(instruction, "cmpxchg*") && random_below(2)) {
        size_t half = instruction_is_named(instruction, "cmpxchg8b") ? 4 : 8;
        memcpy(bytes, &trial->machine.registers[RAX], half);
        if (instruction->decoded.mnemonic != ZYDIS_MNEMONIC_CMPXCHG)
            memcpy(bytes + half, &trial->machine.registers[RDX], half);
        return;
    }
    if (instruction->decoded.meta.branch_type != ZYDIS_BRANCH_TYPE_NONE)
        word = case_branch_target(trial->code);
    else if (instruction_is_named(instruction, "popf*"))
        word = random_word() & (STATUS_FLAGS | DIRECTION_FLAG);
    else if (instruction_is_named(instruction, "?(v)ldmxcsr"))
        word = random_word() & 0xffbf;
    else
        return;
    memcpy(bytes, &word, sizeof word);
    trial->bytes_are_prescribed = true;
}

static void add_region(struct trial *trial, const ZydisDecodedOperand *operand)
{
    struct region *region = &trial->regions[trial->region_count++];
    size_t margin = is_repeated(&trial->instruction) || operand->mem.type == ZYDIS_MEMOP_TYPE_VSIB ? REACH : MARGIN;
    region->operand = operand;
    region->address = operand_address(trial, operand);
    region->start = region->address - margin;
    region->size = 2 * margin + (saves_state(&trial->instruction) ? SAVE_AREA_SIZE : operand->size / 8U);
    random_fill(region->bytes, region->size);
    make_loadable(trial, region);
}

void trial_prepare(struct trial *trial, uintptr_t code, const void *bytes, enum placement placement)
{
    const struct instruction *instruction = &trial->instruction;
    trial->code = code;
    trial->region_count = 0;
    trial->bytes_are_prescribed = false;
    instruction_decode(bytes, &trial->instruction);
    machine_randomise(&trial->machine);
    set_implied_registers(trial);

    /* Goes from last to first, so that if rsp addresses both an explicit operand and the stack, the explicit operand is
     * the one that ends up at its target. */
    uintptr_t target = place(instruction, placement);
    for (size_t i = instruction->decoded.operand_count; i-- > 0;) {
        if (operand_is_memory(&instruction->operands[i])) {
            point_operand_at(trial, &instruction->operands[i], target);
            target += OPERAND_DISTANCE;
        }
    }
    for (size_t i = instruction->decoded.operand_count; i-- > 0;) {
        if (operand_is_memory(&instruction->operands[i]))
            add_region(trial, &instruction->operands[i]);
    }
}

/* test_differential.py ignores the accesses made by a function of this name, which are the trial's and not the
 * case's. */
static __attribute__((noinline)) void copy_region(void *to, const void *from, size_t size)
{
    __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(size) : : "memory");
}

void trial_run(const struct trial *trial, struct outcome *outcome)
{
    for (size_t i = 0; i < trial->region_count; i++)
        copy_region((void *)trial->regions[i].start, trial->regions[i].bytes, trial->regions[i].size);
    machine_run(trial->code, &trial->machine, &outcome->machine);
    for (size_t i = 0; i < trial->region_count; i++)
        copy_region(outcome->bytes[i], (const void *)trial->regions[i].start, trial->regions[i].size);
}
