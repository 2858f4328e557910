/* The type that an annotation names in C syntax: "int", "struct node *", "char[16]", "const config_t". */
#ifndef ICHNAEA_SYMBOLS_TYPE_NAME_H
#define ICHNAEA_SYMBOLS_TYPE_NAME_H

#include "symbols/type_loader.h"

struct type_query {
    const char *name;
    uint64_t object_size;
    bool names_a_pointer_to_it; /* as ICHNAEA_MARK_ALLOC_CHK's type does */
};

/* The built-in and <stdint.h> types need no `file`, which may be NULL. NULL if the type is void or not found. */
const struct type *type_name_resolve(struct type_loader *loader, struct module_file *file,
                                     const struct type_query *query);

#endif
