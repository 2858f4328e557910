/*
 * Follows one loaded value through instructions.
 *
 * The code runs on made-up numbers: whatever is not known is a hash of what it came from. So two addresses are equal
 * only if they were worked out in the same way.
 */
#ifndef ICHNAEA_SYMBOLS_VALUE_FLOW_H
#define ICHNAEA_SYMBOLS_VALUE_FLOW_H

#include "symbols/decoder.h"

#define VALUE_FLOW_CELLS 32U

struct value_flow {
    uint64_t registers[CODE_REGISTERS];
    uint64_t dependent; /* a bit for each register that depends on the value */
    uint32_t dependent_cells;
    uint32_t stores;
    struct {
        uint64_t address;
        uint64_t value;
        uint32_t size;
    } cells[VALUE_FLOW_CELLS]; /* the newest stores, as a ring */
};

/* What an instruction did with memory, apart from pushing and popping. */
struct flow_access {
    uint64_t address;
    bool is_fixed; /* the instruction itself gives the address */
    bool stores;
    bool is_on_stack;
    bool is_dependent; /* what it stored */
};

void value_flow_init(struct value_flow *flow);

/* Runs an instruction that is not a branch. With `loads_value`, what it reads from memory is the value to follow. */
struct flow_access value_flow_step(struct value_flow *flow, const struct decoded_instruction *instruction,
                                   bool loads_value);

/* Passes over a call, whose result is taken to depend on its first arguments. */
void value_flow_pass_call(struct value_flow *flow, uint64_t address);

#endif
