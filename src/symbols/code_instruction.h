/* What the tool needs to know of one instruction in order to follow a function's use of its stack frame. */
#ifndef ICHNAEA_SYMBOLS_CODE_INSTRUCTION_H
#define ICHNAEA_SYMBOLS_CODE_INSTRUCTION_H

#include "format/plan_local.h"
#include "symbols/registers.h"

#include <stdbool.h>
#include <stddef.h>

enum code_operation {
    CODE_OTHER,
    CODE_NOP,
    CODE_PUSH,
    CODE_POP,
    CODE_LEAVE,
    CODE_MOVE,
    CODE_LEA,
    CODE_ADD,
    CODE_SUBTRACT,
    CODE_AND,
    CODE_COMPARE,
    CODE_CALL,
    CODE_BRANCH,
    CODE_JUMP,
    CODE_RETURN,
    CODE_TRAP,
};

#define NO_INSTRUCTION UINT32_MAX

struct code_instruction {
    uint64_t address;
    uint64_t target; /* of a direct call, branch or jump; else 0 */
    int64_t immediate;
    uint8_t length;
    uint8_t operation; /* enum code_operation */
    uint8_t first;     /* the first operand's register, or LOCAL_BASE_NONE */
    uint8_t second;    /* likewise */
    uint16_t changed;  /* a bit for each register that it writes */

    /* Its memory operand, other than the top of the stack. */
    bool has_memory;
    bool stores;
    bool loads_canary;
    uint8_t base;  /* a register, LOCAL_BASE_MODULE or LOCAL_BASE_NONE */
    uint8_t index; /* a register or LOCAL_BASE_NONE */
    uint16_t size;
    int64_t displacement;

    /* function_code.c fills these in. */
    uint32_t successors[2]; /* the next instruction and the target, or NO_INSTRUCTION */
    bool is_padding;
    bool is_target;  /* of a direct jump or branch */
    bool is_switch;  /* it may jump to any case */
    bool is_case;    /* a table may lead to it */
    bool is_landing; /* nothing is seen to lead to it, so an exception may */
    bool leaves;     /* a return or a tail call */

    /* stack_frame.c fills these in. */
    struct local_expression cfa;
    int64_t depth; /* before it runs, rsp is at least this far below the CFA */
    int64_t depth_after;
};

/* False if the bytes are no instruction. */
bool code_instruction_decode(const uint8_t *bytes, size_t size, uint64_t address, struct code_instruction *instruction);

/* From DWARF's number of a register. LOCAL_BASE_NONE if it is not a general one. */
uint8_t code_register_from_dwarf(uint64_t number);

static inline uint64_t code_instruction_end(const struct code_instruction *instruction)
{
    return instruction->address + instruction->length;
}

#endif
