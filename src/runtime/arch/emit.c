#include "runtime/arch/emit.h"

#include "runtime/arch/sys.h"

#include <string.h>

enum {
    PREFIX_FS = 0x64,
    PREFIX_GS = 0x65,
    PREFIX_ADDRESS_SIZE = 0x67,
    REX = 0x40,
    REX_B = 0x01,
    REX_X = 0x02,
    REX_R = 0x04,
    REX_W = 0x08,
    VEX_LOW_BASE = 0x20,
    VEX_LOW_BASE_AND_INDEX = 0x60,
    ESCAPE = 0x0f,
    OPCODE_BRANCH = 0x80,
    OPCODE_STORE_BYTE = 0x88,
    OPCODE_STORE = 0x89,
    OPCODE_LOAD_BYTE = 0x8a,
    OPCODE_LOAD = 0x8b,
    OPCODE_LEA = 0x8d,
    OPCODE_MOVZX_BYTE = 0xb6,
    OPCODE_MOVZX_WORD = 0xb7,
    OPCODE_LOAD_IMMEDIATE = 0xb8,
    OPCODE_RETURN = 0xc3,
    OPCODE_STORE_IMMEDIATE = 0xc7,
    OPCODE_JRCXZ = 0xe3,
    OPCODE_INDIRECT = 0xff,
    INDIRECT_JUMP = 4,
    INDIRECT_PUSH = 6,
    OFFSET_MOVE_IS_WIDE = 1,
    OFFSET_MOVE_STORES = 2,
    MOD_MEMORY = 0,
    MOD_SHORT_DISPLACED = 1,
    MOD_DISPLACED = 2,
    MOD_REGISTER = 3,
    RM_SIB = 4,
    RM_RIP = 5,
    REGISTER_CH = 5,
    SIB_NO_INDEX = 4,
    SIB_NO_BASE = 5,
    PREFIX_REPEAT = 0xf3,
    OPCODE_BASES = 0xae,
    /* rorx and shrx with 64-bit operands. */
    VEX3 = 0xc4,
    VEX_MAP_0F38 = 0xe2,
    VEX_MAP_0F3A = 0xe3,
    VEX_W1_F2 = 0xfb,
    OPCODE_RORX = 0xf0,
    OPCODE_SHRX = 0xf7,
};

static void byte(struct emitter *emitter, unsigned value)
{
    *emitter->at++ = (uint8_t)value;
}

static void bytes(struct emitter *emitter, const void *from, size_t size)
{
    memcpy(emitter->at, from, size);
    emitter->at += size;
}

static void signed_32(struct emitter *emitter, int64_t value)
{
    emitter->out_of_reach |= !fits_32(value);
    bytes(emitter, &value, sizeof(int32_t));
}

static void relative_32(struct emitter *emitter, uintptr_t target)
{
    signed_32(emitter, (int64_t)(target - emit_here(emitter) - sizeof(int32_t)));
}

/* ModRM and SIB bytes have the same three fields. */
static void fields(struct emitter *emitter, unsigned high, unsigned middle, unsigned low)
{
    byte(emitter, high << 6 | (middle & 7U) << 3 | (low & 7U));
}

static void on_field(struct emitter *emitter, unsigned rex, unsigned opcode, unsigned reg, uint32_t field)
{
    byte(emitter, PREFIX_GS);
    if (rex != 0) {
        byte(emitter, REX | rex | (reg >= R8 ? REX_R : 0));
    }
    byte(emitter, opcode);
    fields(emitter, MOD_MEMORY, reg, RM_SIB);
    fields(emitter, 0, SIB_NO_INDEX, SIB_NO_BASE);
    signed_32(emitter, field);
}

void emit_load_field(struct emitter *emitter, enum gpr reg, uint32_t field)
{
    on_field(emitter, REX_W, OPCODE_LOAD, reg, field);
}

void emit_store_field(struct emitter *emitter, uint32_t field, enum gpr reg)
{
    on_field(emitter, REX_W, OPCODE_STORE, reg, field);
}

void emit_set_field(struct emitter *emitter, uint32_t field, uint32_t value)
{
    on_field(emitter, 0, OPCODE_STORE_IMMEDIATE, 0, field);
    signed_32(emitter, (int32_t)value);
}

void emit_jump_by_field(struct emitter *emitter, uint32_t field)
{
    on_field(emitter, 0, OPCODE_INDIRECT, INDIRECT_JUMP, field);
}

void emit_move(struct emitter *emitter, enum gpr to, enum gpr from)
{
    byte(emitter, REX | REX_W | (from >= R8 ? REX_R : 0) | (to >= R8 ? REX_B : 0));
    byte(emitter, OPCODE_STORE);
    fields(emitter, MOD_REGISTER, from, to);
}

void emit_return(struct emitter *emitter)
{
    byte(emitter, OPCODE_RETURN);
}

void emit_jump(struct emitter *emitter, uintptr_t target)
{
    byte(emitter, OPCODE_JUMP);
    relative_32(emitter, target);
}

uint8_t *emit_jump_ahead(struct emitter *emitter)
{
    emit_jump(emitter, emit_here(emitter));
    return emitter->at;
}

void emit_land_far(struct emitter *emitter, uint8_t *jump)
{
    const int32_t distance = (int32_t)(emitter->at - jump);
    memcpy(jump - sizeof distance, &distance, sizeof distance);
}

void emit_branch(struct emitter *emitter, uint8_t condition, uintptr_t target)
{
    byte(emitter, ESCAPE);
    byte(emitter, OPCODE_BRANCH | condition);
    relative_32(emitter, target);
}

void emit_push_from(struct emitter *emitter, uintptr_t constant)
{
    byte(emitter, OPCODE_INDIRECT);
    fields(emitter, MOD_MEMORY, INDIRECT_PUSH, RM_RIP);
    relative_32(emitter, constant);
}

void emit_word(struct emitter *emitter, uint64_t word)
{
    bytes(emitter, &word, sizeof word);
}

void emit_far_jump(struct emitter *emitter, uintptr_t target)
{
    byte(emitter, OPCODE_INDIRECT);
    fields(emitter, MOD_MEMORY, INDIRECT_JUMP, RM_RIP);
    relative_32(emitter, emit_here(emitter) + sizeof(int32_t));
    emit_word(emitter, target);
}

static void load_address(struct emitter *emitter, enum gpr reg, const struct operand *operand, int32_t beyond)
{
    const bool has_base = operand->base != NO_GPR;
    const bool has_index = operand->index != NO_GPR;
    byte(emitter,
         REX | REX_W | (has_base && operand->base >= R8 ? REX_B : 0) | (has_index && operand->index >= R8 ? REX_X : 0));
    byte(emitter, OPCODE_LEA);
    const int32_t displacement = (int32_t)(operand->displacement + beyond);
    const bool is_short = has_base && displacement == (int8_t)displacement;
    fields(emitter, is_short ? MOD_SHORT_DISPLACED : has_base ? MOD_DISPLACED : MOD_MEMORY, reg, RM_SIB);
    fields(emitter, operand->shift, has_index ? operand->index : SIB_NO_INDEX, has_base ? operand->base : SIB_NO_BASE);
    bytes(emitter, &displacement, is_short ? sizeof(int8_t) : sizeof displacement);
}

static void rotate_into_rcx(struct emitter *emitter, enum gpr reg, unsigned bits)
{
    bytes(emitter, (const uint8_t[]){VEX3, VEX_MAP_0F3A, VEX_W1_F2, OPCODE_RORX}, 4);
    fields(emitter, MOD_REGISTER, RCX, reg);
    byte(emitter, bits);
}

static void extend_into_rcx(struct emitter *emitter, unsigned opcode, unsigned mod, unsigned rm)
{
    byte(emitter, ESCAPE);
    byte(emitter, opcode);
    fields(emitter, mod, RCX, rm);
}

void emit_page_lookup(struct emitter *emitter, enum gpr reg, uintptr_t table)
{
    rotate_into_rcx(emitter, reg, PAGE_SHIFT);
    extend_into_rcx(emitter, OPCODE_MOVZX_WORD, MOD_REGISTER, RCX);
    extend_into_rcx(emitter, OPCODE_MOVZX_BYTE, MOD_DISPLACED, RCX);
    signed_32(emitter, (int64_t)table);
}

void emit_filter_lookup(struct emitter *emitter, const struct operand *operand, int32_t beyond, uintptr_t filter)
{
    load_address(emitter, RCX, operand, beyond);
    emit_page_lookup(emitter, RCX, filter);
}

void emit_add_rcx(struct emitter *emitter, enum gpr reg)
{
    byte(emitter, REX | REX_W);
    byte(emitter, OPCODE_LEA);
    fields(emitter, MOD_MEMORY, reg, RM_SIB);
    fields(emitter, 0, RCX, reg);
}

void emit_constant(struct emitter *emitter, enum gpr reg, uint64_t value)
{
    byte(emitter, REX | REX_W);
    byte(emitter, OPCODE_LOAD_IMMEDIATE | reg);
    emit_word(emitter, value);
}

void emit_address(struct emitter *emitter, enum gpr reg, const struct operand *operand)
{
    if (operand->base == NO_GPR && operand->index == NO_GPR) {
        emit_constant(emitter, reg, (uint64_t)operand->displacement);
    } else {
        load_address(emitter, reg, operand, 0);
    }
    if (operand->in_fs) {
        bytes(emitter, (const uint8_t[]){PREFIX_REPEAT, REX | REX_W, ESCAPE, OPCODE_BASES}, 4);
        fields(emitter, MOD_REGISTER, 0, RCX);
        emit_add_rcx(emitter, reg);
    }
}

/* rcx = the word table[rcx]. */
static void load_entry(struct emitter *emitter, uintptr_t table)
{
    byte(emitter, REX | REX_W);
    byte(emitter, OPCODE_LOAD);
    fields(emitter, MOD_MEMORY, RCX, RM_SIB);
    fields(emitter, 3, RCX, SIB_NO_BASE);
    signed_32(emitter, (int64_t)table);
}

void emit_load_word(struct emitter *emitter, enum gpr reg, uintptr_t table)
{
    byte(emitter, REX | REX_W);
    byte(emitter, OPCODE_LOAD);
    fields(emitter, MOD_MEMORY, reg, RM_SIB);
    fields(emitter, 0, SIB_NO_INDEX, SIB_NO_BASE);
    signed_32(emitter, (int64_t)table);
}

void emit_add_entry(struct emitter *emitter, enum gpr reg, uintptr_t table)
{
    load_entry(emitter, table);
    emit_add_rcx(emitter, reg);
}

void emit_region_lookup(struct emitter *emitter, enum gpr reg, uintptr_t table)
{
    rotate_into_rcx(emitter, reg, 32);
    extend_into_rcx(emitter, OPCODE_MOVZX_WORD, MOD_REGISTER, RCX);
    load_entry(emitter, table);
}

void emit_granule_lookup(struct emitter *emitter, enum gpr reg)
{
    /* Of the shifts, only shrx leaves the flags alone, and it takes its count from a register. */
    byte(emitter, OPCODE_LOAD_IMMEDIATE | RCX);
    signed_32(emitter, 3);
    bytes(emitter, (const uint8_t[]){VEX3, VEX_MAP_0F38, VEX_W1_F2 ^ RCX << 3, OPCODE_SHRX}, 4);
    fields(emitter, MOD_REGISTER, RCX, reg);
    extend_into_rcx(emitter, OPCODE_MOVZX_BYTE, MOD_MEMORY, RCX);
}

void emit_row_lookup(struct emitter *emitter, enum gpr reg, uintptr_t table)
{
    rotate_into_rcx(emitter, RCX, 64 - 8);
    byte(emitter, REX);
    byte(emitter, OPCODE_LOAD_BYTE);
    fields(emitter, MOD_REGISTER, RCX, reg);
    extend_into_rcx(emitter, OPCODE_MOVZX_BYTE, MOD_DISPLACED, RCX);
    signed_32(emitter, (int64_t)table);
}

void emit_falls_short(struct emitter *emitter, uint8_t least)
{
    /* The difference borrows from its second byte if the first was too small. */
    byte(emitter, OPCODE_LEA);
    fields(emitter, MOD_SHORT_DISPLACED, RCX, RCX);
    byte(emitter, (uint8_t)-least);
    extend_into_rcx(emitter, OPCODE_MOVZX_BYTE, MOD_REGISTER, REGISTER_CH);
}

void emit_offset_bits(struct emitter *emitter, enum gpr reg, uintptr_t table, unsigned first)
{
    load_address(emitter, RCX, &(struct operand){.base = reg, .index = NO_GPR, .displacement = -(int64_t)table}, 0);
    rotate_into_rcx(emitter, RCX, first);
    byte(emitter, OPCODE_STORE);
    fields(emitter, MOD_REGISTER, RCX, RCX);
}

void emit_move_word(struct emitter *emitter, enum gpr reg, enum gpr value, bool stores)
{
    byte(emitter, REX | REX_W | (value >= R8 ? REX_R : 0));
    byte(emitter, stores ? OPCODE_STORE : OPCODE_LOAD);
    fields(emitter, MOD_MEMORY, value, reg);
}

void emit_add_to_rsp(struct emitter *emitter, int32_t amount)
{
    load_address(emitter, RSP, &(struct operand){.base = RSP, .index = NO_GPR}, amount);
}

void emit_reaches(struct emitter *emitter, uint8_t least)
{
    /* The sum carries into its second byte if the first was large enough. */
    byte(emitter, OPCODE_LEA);
    fields(emitter, MOD_DISPLACED, RCX, RCX);
    signed_32(emitter, UINT8_MAX + 1 - least);
    extend_into_rcx(emitter, OPCODE_MOVZX_BYTE, MOD_REGISTER, REGISTER_CH);
}

void emit_byte_reaches(struct emitter *emitter, enum gpr reg, uint8_t least)
{
    extend_into_rcx(emitter, OPCODE_MOVZX_BYTE, MOD_MEMORY, reg);
    emit_reaches(emitter, least);
}

uint8_t *emit_skip_if_rcx_zero(struct emitter *emitter)
{
    byte(emitter, OPCODE_JRCXZ);
    byte(emitter, 0);
    return emitter->at;
}

uint8_t *emit_skip_if_r10_is(struct emitter *emitter, int32_t value)
{
    static const uint8_t compare_r10[] = {REX | REX_W | REX_B, 0x81, 0xfa};
    static const uint8_t skip_if_equal[] = {0x74, 0};
    bytes(emitter, compare_r10, sizeof compare_r10);
    bytes(emitter, &value, sizeof value);
    bytes(emitter, skip_if_equal, sizeof skip_if_equal);
    return emitter->at;
}

void emit_land(struct emitter *emitter, uint8_t *skip)
{
    emitter->out_of_reach |= emitter->at - skip > INT8_MAX;
    skip[-1] = (uint8_t)(emitter->at - skip);
}

void emit_back_if_rcx_zero(struct emitter *emitter, const uint8_t *target)
{
    byte(emitter, OPCODE_JRCXZ);
    emitter->out_of_reach |= target - (emitter->at + 1) < INT8_MIN;
    byte(emitter, (unsigned)(target - (emitter->at + 1)));
}

void emit_copy(struct emitter *emitter, const struct instruction *instruction, uintptr_t target)
{
    struct emitter displacement = {.at = emitter->at + instruction->displacement_at};
    bytes(emitter, instruction->bytes, instruction->length);
    if (instruction->motion == MOVE_RIP_RELATIVE) {
        signed_32(&displacement, (int64_t)(target - emit_here(emitter)));
        emitter->out_of_reach |= displacement.out_of_reach;
    }
}

static void emit_with_base(struct emitter *emitter, const struct instruction *instruction, enum gpr reg)
{
    uint8_t *copy = emitter->at;
    bytes(emitter, instruction->bytes, instruction->length);
    uint8_t *modrm = copy + instruction->modrm_at;
    copy[instruction->prefix_count + 1] |= VEX_LOW_BASE;
    modrm[1] = (uint8_t)((modrm[1] & ~7U) | reg);
    /* Without a base, it had 32 bits of displacement. */
    *modrm |= instruction->operands[0].base == NO_GPR ? MOD_DISPLACED << 6 : 0;
}

void emit_through(struct emitter *emitter, const struct instruction *instruction, enum gpr reg)
{
    if (instruction->form == FORM_INDEXED) {
        emit_with_base(emitter, instruction, reg);
        return;
    }
    const uint8_t *source = instruction->bytes;
    for (unsigned i = 0; i < instruction->prefix_count; i++) {
        if ((source[i] & 0xf0U) == REX) {
            byte(emitter, source[i] & ~(unsigned)(REX_B | REX_X));
        } else if (source[i] != PREFIX_FS && source[i] != PREFIX_ADDRESS_SIZE) {
            byte(emitter, source[i]);
        }
    }
    uint8_t *opcode = emitter->at;
    bytes(emitter, source + instruction->prefix_count, (size_t)(instruction->modrm_at - instruction->prefix_count));
    if (instruction->has_vex3) {
        opcode[1] |= VEX_LOW_BASE_AND_INDEX;
    }
    if (instruction->has_offset_only) {
        *opcode = ((*opcode & OFFSET_MOVE_STORES) != 0 ? OPCODE_STORE_BYTE : OPCODE_LOAD_BYTE) |
                  (*opcode & OFFSET_MOVE_IS_WIDE);
        if (instruction->prefix_count != 0 && (opcode[-1] & 0xf0U) == REX) {
            opcode[-1] &= (uint8_t)~REX_R;
        }
    }
    fields(emitter, MOD_MEMORY, instruction->has_offset_only ? RAX : source[instruction->modrm_at] >> 3U, reg);
    bytes(emitter, source + instruction->operand_end, (size_t)(instruction->length - instruction->operand_end));
}

bool opcode_is_invalid(uint8_t candidate)
{
    /* Instructions that 64-bit mode dropped: segment pushes and pops, decimal arithmetic, far calls and jumps. */
    static const bool invalid[256] = {
        [0x06] = true, [0x07] = true, [0x0e] = true, [0x16] = true, [0x17] = true, [0x1e] = true, [0x1f] = true,
        [0x27] = true, [0x2f] = true, [0x37] = true, [0x3f] = true, [0x60] = true, [0x61] = true, [0x82] = true,
        [0x9a] = true, [0xce] = true, [0xd4] = true, [0xd6] = true, [0xea] = true};
    return invalid[candidate];
}
