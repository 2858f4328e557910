/* What one instruction does to registers and memory, in a form that is small enough to keep and quick to run. */
#ifndef ICHNAEA_SYMBOLS_OPERATION_H
#define ICHNAEA_SYMBOLS_OPERATION_H

#include "symbols/decoder.h"

#define OPERATION_VECTORS 32U
/* A lane is 8 bytes of a vector. */
#define OPERATION_LANES 8U
#define OPERATION_NO_REGISTER 0xffU

enum operation_kind {
    OPERATION_OTHER, /* all that it changes gets a value that is computed in some way */
    OPERATION_NOP,
    OPERATION_MOVE,
    OPERATION_EXTEND, /* a move that extends the sign */
    OPERATION_LEA,
    OPERATION_ADD,
    OPERATION_SUBTRACT,
    OPERATION_MULTIPLY,
    OPERATION_AND,
    OPERATION_OR,
    OPERATION_XOR,
    OPERATION_SHIFT_LEFT,
    OPERATION_SHIFT_RIGHT,
    OPERATION_SHIFT_SIGNED,
    OPERATION_DIVIDE,
    OPERATION_CHOOSE, /* `right` if the condition holds, else `left` */
    OPERATION_SET,
    OPERATION_EXCHANGE,
    OPERATION_COMPARE_EXCHANGE,
    OPERATION_SHUFFLE, /* by `lanes` */
    OPERATION_PUSH,
    OPERATION_POP,
    OPERATION_LEAVE,
    OPERATION_COPY_STRING,
    OPERATION_FILL_STRING,
    OPERATION_SYSCALL,
    OPERATION_CALL,
    OPERATION_JUMP,
    OPERATION_BRANCH,
    OPERATION_RETURN,
    OPERATION_STOP,
};

enum operand_kind { OPERAND_NONE, OPERAND_REGISTER, OPERAND_VECTOR, OPERAND_IMMEDIATE, OPERAND_MEMORY };

struct operation_operand {
    uint8_t kind; /* enum operand_kind */
    uint8_t number;
    uint8_t size;
    bool is_high; /* ah, bh, ch or dh */
    int64_t immediate;
};

struct operation_memory {
    uint8_t base; /* these two are registers, or OPERATION_NO_REGISTER */
    uint8_t index;
    uint8_t scale;
    bool is_in_module; /* the displacement is an address in the module's file */
    bool is_in_thread; /* it counts from the thread pointer */
    int64_t displacement;
};

/* A lane of the result is one of these plus the number of a lane there. */
enum lane_source { LANE_LEFT = 0, LANE_RIGHT = OPERATION_LANES, LANE_ZERO = 2 * OPERATION_LANES };

/* Conditions are numbered as the instruction set does. */
#define OPERATION_NO_CONDITION 0xffU

struct operation {
    uint64_t address;
    uint64_t target; /* of a direct call, jump or branch; else 0 */
    uint8_t length;
    uint8_t kind; /* enum operation_kind */
    uint8_t condition;
    struct operation_operand result; /* none for a comparison, which only sets the flags */
    struct operation_operand left;
    struct operation_operand right;
    struct operation_memory memory; /* of whichever operand is in memory, but not the top of the stack */
    uint16_t read_size;             /* these two count the top of the stack too */
    uint16_t write_size;
    bool has_memory;
    bool is_piecewise; /* a mask or a `rep` decides which bytes it touches */
    bool changes_flags;
    bool keeps_carry;
    uint16_t changed; /* a bit for each general register */
    uint32_t changed_vectors;
    uint8_t lanes[OPERATION_LANES];
};

/* False if no instruction is there. */
bool operation_decode(struct module_file *file, uint64_t address, struct operation *operation);

static inline uint64_t operation_end(const struct operation *operation)
{
    return operation->address + operation->length;
}

static inline bool operation_uses_stack(const struct operation *operation)
{
    return operation->kind == OPERATION_PUSH || operation->kind == OPERATION_POP ||
           operation->kind == OPERATION_LEAVE || operation->kind == OPERATION_CALL ||
           operation->kind == OPERATION_RETURN;
}

#endif
