/* Questions about one debug info entry, answered through its abstract origin and specification too. */
#ifndef ICHNAEA_SYMBOLS_DIE_FACTS_H
#define ICHNAEA_SYMBOLS_DIE_FACTS_H

#include "symbols/module_file.h"

#include <dwarf.h>

/* Bounds every recursion over debug info, which may be damaged. */
#define DIE_MAX_NESTING 64

#define DIE_FOR_EACH_CHILD(child, parent)                                                                              \
    for (int child##_state = dwarf_child(parent, &(child)); child##_state == 0;                                        \
         child##_state = dwarf_siblingof(&(child), &(child)))

bool die_number(Dwarf_Die *die, unsigned attribute, uint64_t *number);
const char *die_text(Dwarf_Die *die, unsigned attribute);
/* `target` may be `die`. It leads on from a stub to the definition in a type unit. */
bool die_follow(Dwarf_Die *die, unsigned attribute, Dwarf_Die *target);
/* Strips typedefs and qualifiers. False for void. */
bool die_peel(Dwarf_Die *type, Dwarf_Die *peeled);

bool die_in_cplusplus(Dwarf_Die *die);
/* Its name behind those of the namespaces and classes around it, or NULL. Free it with g_free. */
char *die_qualified_name(Dwarf_Die *die);

/* Steps through the units; start with *unit NULL. `root` is in the .dwo file if there is one. */
bool die_next_unit(Dwarf *dwarf, Dwarf_CU **unit, Dwarf_Die *root);

#endif
