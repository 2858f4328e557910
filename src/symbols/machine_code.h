/*
 * Finds references in a module's code by their byte patterns, without decoding it.
 *
 * A 32-bit displacement is very unlikely to give exactly the address sought by chance, so it is not necessary to know
 * where instructions start.
 */
#ifndef ICHNAEA_SYMBOLS_MACHINE_CODE_H
#define ICHNAEA_SYMBOLS_MACHINE_CODE_H

#include "symbols/module_file.h"

struct code_range {
    uint64_t start;
    uint64_t size;
};

/* The function, or the separately placed part of one, that holds the address, by the unwind table or the symbols. */
bool machine_code_function_at(struct module_file *file, uint64_t address, struct code_range *function);

/* Whether the code may leave its function by a jump, as a tail call does. Unless `anywhere`, only its last instruction
 * counts. */
bool machine_code_may_tail_call(struct module_file *file, struct code_range code, bool anywhere);

/* Appends a code_range for each function that an IFUNC's resolver may choose. */
void machine_code_add_ifunc_targets(struct module_file *file, struct code_range resolver, GArray *ranges);

enum caller_reach {
    CALLERS_DIRECT,
    CALLERS_THROUGH_TAIL_CALLS, /* also the calls of functions that may jump to a target */
};

/*
 * Appends a code_range for each call of the targets.
 *
 * `targets` is a set of addresses of functions, or of the slots through which imported ones are reached. PLT entries
 * and tail callers are added to it. Once a function has made a tail call, its call site is all that the stack shows of
 * it.
 */
void machine_code_add_calls(struct module_file *file, GHashTable *targets, enum caller_reach reach, GArray *ranges);

#endif
