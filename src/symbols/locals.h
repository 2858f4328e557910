/* The locals and arguments of functions, as the debug info lists them. A function's statics are not among them. */
#ifndef ICHNAEA_SYMBOLS_LOCALS_H
#define ICHNAEA_SYMBOLS_LOCALS_H

#include "symbols/entries.h"
#include "symbols/names.h"

#define LOCAL_ORDER_DEPTH 8U

/* One variable in one copy of its function. */
struct local {
    Dwarf_Die variable;
    Dwarf_Die scope; /* the innermost block or function around it that has code */
    Dwarf_Die owner; /* the function that declares it, or an inlined copy of that */
    const char *name;
    bool is_argument;
    bool is_in_empty_block; /* its own block has no code */
    /* The lines and columns of the inlined calls that lead to it, and then its own. */
    uint64_t order[LOCAL_ORDER_DEPTH];
};

/* A function that has code of its own. */
struct function_locals {
    Dwarf_Die function;
    GArray *locals; /* struct local, with those of the functions that were inlined into it */
};

/* Returns false to end the walk. */
typedef bool function_locals_visitor(const struct function_locals *function, void *context);

/* Visits each function that has a local called `name` in any letter case; or every function, if that is NULL. It reads
 * all of the debug info, and leaves out Go's functions, whose locals cannot be watched. */
void locals_walk(struct module_file *file, const char *name, function_locals_visitor *visit, void *context);

/* The `locals` of one function. */
GArray *locals_of(Dwarf_Die *function);

/* `function::name`, as a SPEC has it. The caller frees it. */
char *local_qualified_name(const struct local *local);

/* Whether `function` is the name of the function that declares it. */
bool local_is_of(const struct local *local, const struct name_pattern *function);

/* Whether it is declared in a lambda or a closure within that function. */
bool local_is_in_closure_of(const struct local *local, const struct name_pattern *function);

/* Whether it is a part of a C++ coroutine, whose variables lie in a heap block that outlasts each call. */
bool function_is_coroutine(const struct function_locals *function);

/* Whether its language ignores the case of letters, and passes arguments by reference. */
bool local_is_fortran(const struct local *local);

bool local_is_declared_before(const struct local *local, const struct local *other);

/* The entry's code, as an array of struct code_range. */
GArray *scope_ranges(Dwarf_Die *scope);

#endif
