/*
 * A function's parameters and result, and where their values are. The planner and the trace reader both use this, so
 * the runtime logs the words that the reader will look for.
 *
 * The ABI says where they are, unless the optimiser has changed the function's interface or the debug info contradicts
 * it. Then only the parameters' own locations count, and a value that has none is unknown.
 */
#ifndef ICHNAEA_SYMBOLS_PROTOTYPE_H
#define ICHNAEA_SYMBOLS_PROTOTYPE_H

#include "symbols/code_map.h"
#include "symbols/placed_value.h"

struct prototype {
    struct module_file *file;
    GArray *parameters;         /* struct placed_value, in the source's order */
    struct placed_value result; /* without a type if it is void */
    bool is_variadic;
    unsigned spare_registers; /* the last integer registers, which may hold variadic arguments */
};

/* False, leaving nothing to free, if the debug info does not describe the function that starts at `entry`. */
bool prototype_read(struct module_file *file, struct code_map *code, uint64_t entry, struct prototype *prototype);
void prototype_deinit(struct prototype *prototype);

/* How many words of each area the runtime must log, beyond those that every call's or return's record has. */
void prototype_count_extra_words(const struct prototype *prototype, uint16_t *at_entry, uint16_t *at_return);

#endif
