/* What the symbols tell of a function that a module's code calls, be it the module's own or an imported one. */
#ifndef ICHNAEA_SYMBOLS_CALLEES_H
#define ICHNAEA_SYMBOLS_CALLEES_H

#include "symbols/code_map.h"
#include "symbols/decoder.h"

struct callee {
    const char *symbol; /* mangled; "" if it is unknown */
    uint64_t address;   /* of its code, or 0 unless that is in this module */
};

/* `imports` is from linkage_imports, and `branch` is a call or a jump. */
struct callee callee_of(struct module_file *file, struct code_map *code, const GArray *imports,
                        const struct decoded_instruction *branch);

bool callee_returns_first_argument(struct callee callee);
bool callee_never_returns(struct code_map *code, struct callee callee);
bool symbol_copies_string(const char *symbol);

/* The qualified name of the class that the symbol is a constructor or the vtable of, or NULL. */
char *symbol_class_name(const char *symbol);

/* The number of calls in some code, and of jumps out of it. */
unsigned code_count_calls(struct module_file *file, uint64_t start, uint64_t end, bool with_jumps);

/* The name whose address the loader stores at `slot`, or NULL. */
const char *import_at(const GArray *imports, uint64_t slot);

/* Gives the class of a constructor that has debug info, which spares a search for it by name. */
bool function_constructs(Dwarf_Die *function, Dwarf_Die *class);
bool function_makes_one_call(struct module_file *file, Dwarf_Die *function);
bool function_returns_void_pointer(Dwarf_Die *function);

#endif
