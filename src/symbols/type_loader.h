/* Turning DWARF types into struct type. */
#ifndef ICHNAEA_SYMBOLS_TYPE_LOADER_H
#define ICHNAEA_SYMBOLS_TYPE_LOADER_H

#include "base/id_map.h"
#include "symbols/module_file.h"
#include "symbols/type.h"

/* One serves any number of modules, which must stay open as long as it is used. */
struct type_loader {
    struct type_table table;
    struct id_map loaded; /* by the entry's address in memory */
};

void type_loader_deinit(struct type_loader *loader);

/* Never NULL: what it cannot describe is opaque. */
const struct type *type_loader_load(struct type_loader *loader, Dwarf_Die *type);

/* An array of `count` elements; 0 makes it flexible. */
const struct type *type_loader_array(struct type_loader *loader, const struct type *element, uint64_t count);

#define PROTOTYPE_REGISTERS 6U

/* What a function finds in the integer argument registers. */
struct prototype {
    struct parameter parameters[PROTOTYPE_REGISTERS];
    uint32_t count;
    bool whole;                /* the other registers hold nothing */
    const struct type *result; /* NULL if void; opaque unless it comes back in rax */
};

void type_loader_prototype(struct type_loader *loader, Dwarf_Die *function, struct prototype *prototype);

#endif
