/* What the instructions just before a call of an allocator tell: where the block may be stored, and how large it is. */
#ifndef ICHNAEA_SYMBOLS_CALL_SITE_H
#define ICHNAEA_SYMBOLS_CALL_SITE_H

#include "symbols/callees.h"
#include "symbols/size_form.h"
#include "symbols/symbolic.h"

#define ARGUMENT_REGISTERS 6U
extern const uint8_t argument_registers[ARGUMENT_REGISTERS];

struct call_site {
    struct decoded_instruction call;
    struct callee callee;
    uint64_t function; /* the start of the one that makes the call */
    /* What that function was called with. These match nothing in the state if its start is far from the call. */
    struct symbolic arguments[ARGUMENT_REGISTERS];
    struct size_form size;
};

/* Runs those instructions on `state`. False if no call returns to that address. */
bool call_site_read(struct module_file *file, struct code_map *code, const GArray *imports, uint64_t return_address,
                    struct symbolic_state *state, struct call_site *site);

#endif
