/* Turning DWARF types into struct type. */
#ifndef ICHNAEA_SYMBOLS_TYPE_LOADER_H
#define ICHNAEA_SYMBOLS_TYPE_LOADER_H

#include "base/id_map.h"
#include "symbols/placed_value.h"

/* One loader serves any number of modules, which must stay open as long as it is used. */
struct type_loader {
    struct type_table table;
    struct id_map loaded;     /* by the entry's address in memory */
    struct module_file *file; /* the module of the type that is being loaded */
};

void type_loader_deinit(struct type_loader *loader);

/* Never NULL: what it cannot describe is opaque. */
const struct type *type_loader_load(struct type_loader *loader, struct module_file *file, Dwarf_Die *type);

/* An array of `count` elements; 0 makes it flexible. */
const struct type *type_loader_array(struct type_loader *loader, const struct type *element, uint64_t count);

/* float, double or long double. */
const struct type *type_loader_float(struct type_loader *loader, uint32_t size);

/* The type of what an argument's or a result's words hold, which has the value's `size`. A class that is passed by
 * its address gives a reference, and a complex number an array of its two parts. */
const struct type *type_loader_load_passed(struct type_loader *loader, struct module_file *file,
                                           const struct placed_value *value);

#endif
