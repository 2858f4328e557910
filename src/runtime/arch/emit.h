/* Writing machine code. Nothing emitted here changes the flags. */
#ifndef ICHNAEA_RUNTIME_ARCH_EMIT_H
#define ICHNAEA_RUNTIME_ARCH_EMIT_H

#include "runtime/arch/instruction.h"

#define JUMP_SIZE 5U
#define OPCODE_JUMP 0xe9U
#define OPCODE_BREAKPOINT 0xccU

/* A prefix that changes nothing about a jump. */
#define PREFIX_DS 0x3eU

struct emitter {
    uint8_t *at;
    uintptr_t distance; /* from there to where the code will run */
    bool out_of_reach;  /* some displacement did not fit in 32 bits */
};

/* Writes into `buffer` code that is to run at `address`. */
static inline struct emitter emitter_for(uint8_t *buffer, uintptr_t address)
{
    return (struct emitter){.at = buffer, .distance = address - (uintptr_t)buffer};
}

static inline uintptr_t emit_here(const struct emitter *emitter)
{
    return (uintptr_t)emitter->at + emitter->distance;
}

static inline bool fits_32(int64_t value)
{
    return value == (int32_t)value;
}

/* `field` is an offset in the thread block. */
void emit_load_field(struct emitter *emitter, enum gpr reg, uint32_t field);
void emit_store_field(struct emitter *emitter, uint32_t field, enum gpr reg);
void emit_set_field(struct emitter *emitter, uint32_t field, uint32_t value);
void emit_jump_by_field(struct emitter *emitter, uint32_t field);

void emit_move(struct emitter *emitter, enum gpr to, enum gpr from);
void emit_return(struct emitter *emitter);
void emit_jump(struct emitter *emitter, uintptr_t target);
void emit_branch(struct emitter *emitter, uint8_t condition, uintptr_t target);

/* Pushes the word at `constant`. */
void emit_push_from(struct emitter *emitter, uintptr_t constant);
void emit_word(struct emitter *emitter, uint64_t word);

void emit_far_jump(struct emitter *emitter, uintptr_t target);

/* rcx = filter[bits 12 to 27 of (the operand's address + beyond)]. */
void emit_filter_lookup(struct emitter *emitter, const struct operand *operand, int32_t beyond, uintptr_t filter);

/* In these, a `reg` is as for emit_through, and a `table` lies in the low 2 GiB. */

/* reg = the operand's address. It may use rcx. */
void emit_address(struct emitter *emitter, enum gpr reg, const struct operand *operand);

/* rcx = table[bits 12 to 27 of reg]. */
void emit_page_lookup(struct emitter *emitter, enum gpr reg, uintptr_t table);

/* reg = the word at `table`. */
void emit_load_word(struct emitter *emitter, enum gpr reg, uintptr_t table);

/* reg += the word table[rcx]. It uses rcx. */
void emit_add_entry(struct emitter *emitter, enum gpr reg, uintptr_t table);

/* rcx = the 32 bits of (reg - table) from bit `first` on. */
void emit_offset_bits(struct emitter *emitter, enum gpr reg, uintptr_t table, unsigned first);

/* rcx = the word table[bits 32 to 47 of reg]. */
void emit_region_lookup(struct emitter *emitter, enum gpr reg, uintptr_t table);

/* reg += rcx. */
void emit_add_rcx(struct emitter *emitter, enum gpr reg);

/* rcx = the byte at reg / 8. */
void emit_granule_lookup(struct emitter *emitter, enum gpr reg);

/* rcx = the byte table[rcx][the low byte of reg], where a row has 256. */
void emit_row_lookup(struct emitter *emitter, enum gpr reg, uintptr_t table);

/* rcx holds a byte. The first makes it 0 if it is less than `least`, and else not; the second does the reverse. */
void emit_reaches(struct emitter *emitter, uint8_t least);
void emit_falls_short(struct emitter *emitter, uint8_t least);

/* rcx = the byte at reg >= least. */
void emit_byte_reaches(struct emitter *emitter, enum gpr reg, uint8_t least);

/* Stores `value` in the word at reg, or loads it from there. */
void emit_move_word(struct emitter *emitter, enum gpr reg, enum gpr value, bool stores);

void emit_constant(struct emitter *emitter, enum gpr reg, uint64_t value);
void emit_add_to_rsp(struct emitter *emitter, int32_t amount);

/* A short jump to where emit_land is then called. */
uint8_t *emit_skip_if_rcx_zero(struct emitter *emitter);
uint8_t *emit_skip_if_r10_is(struct emitter *emitter, int32_t value); /* changes the flags */
void emit_land(struct emitter *emitter, uint8_t *skip);

/* A jump of any length to where emit_land_far is then called. */
uint8_t *emit_jump_ahead(struct emitter *emitter);
void emit_land_far(struct emitter *emitter, uint8_t *jump);

void emit_back_if_rcx_zero(struct emitter *emitter, const uint8_t *target);

/* The instruction as it is; if it is RIP-relative, with its operand at `target`. */
void emit_copy(struct emitter *emitter, const struct instruction *instruction, uintptr_t target);

/* The instruction with [reg] for its explicit operand, or with reg for the base of a gather or a scatter. `reg` is one
 * of the first eight, and neither rsp nor rbp. */
void emit_through(struct emitter *emitter, const struct instruction *instruction, enum gpr reg);

/* Whether the byte, as an opcode, raises SIGILL. */
bool opcode_is_invalid(uint8_t byte);
#define OPCODE_INVALID 0x06U

#endif
