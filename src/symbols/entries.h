/* Walking debug info entries, and asking about one. */
#ifndef ICHNAEA_SYMBOLS_ENTRIES_H
#define ICHNAEA_SYMBOLS_ENTRIES_H

#include "symbols/module_file.h"
#include "symbols/names.h"

#include <dwarf.h>

/* Deeper nesting than this is taken for a loop in damaged debug info. */
#define ENTRY_MAX_DEPTH 64

enum walk_reach {
    WALK_UNITS, /* their first entries alone */
    WALK_OUTER, /* units and namespaces: quick */
    WALK_ALL,   /* also classes and function bodies */
};

/* `function` is the one whose body holds the entry, or NULL. Returns false to end the walk. */
typedef bool entry_visitor(Dwarf_Die *entry, Dwarf_Die *function, void *context);

/* Visits the units too. False if the visitor ended the walk. */
bool entries_walk(Dwarf *dwarf, enum walk_reach reach, entry_visitor *visit, void *context);

/* The same for one unit. */
bool entries_walk_unit(Dwarf_Die *unit, enum walk_reach reach, entry_visitor *visit, void *context);

/* Walks all of each Fortran unit. The debug info is not even loaded for a module that has none. */
void entries_walk_fortran(struct module_file *file, entry_visitor *visit, void *context);

/* Steps through the units; start with *unit NULL. `root` is in the .dwo file if there is one. */
bool entries_next_unit(Dwarf *dwarf, Dwarf_CU **unit, Dwarf_Die *root);

/* Loops over the children of an entry. */
#define FOR_EACH_CHILD(child, parent)                                                                                  \
    for (int child##_end = dwarf_child((parent), &(child)); child##_end == 0;                                          \
         child##_end = dwarf_siblingof(&(child), &(child)))

/* These look through DW_AT_specification and DW_AT_abstract_origin. */
bool entry_number(Dwarf_Die *entry, unsigned attribute, uint64_t *value);
const char *entry_string(Dwarf_Die *entry, unsigned attribute);
const char *entry_linkage_name(Dwarf_Die *entry);
/* Gets the entry's type; `type` may be `entry`. A stub is followed to its definition in a type unit. */
bool entry_type(Dwarf_Die *entry, Dwarf_Die *type);

/* Gets DW_AT_location in a form that libdw will read. False if the entry has none. */
bool entry_location_attribute(Dwarf_Die *entry, Dwarf_Attribute *location);

static inline bool tag_has_members(int tag)
{
    return tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type;
}

/* Strips typedefs and qualifiers. False for void. */
bool entry_peel(Dwarf_Die *type, Dwarf_Die *peeled);
/* Whether the entry is a base class or a non-static data member. */
bool entry_is_part(Dwarf_Die *entry);
/* Where a member or a base starts. False if that takes a computation, as for a virtual base. */
bool entry_member_offset(Dwarf_Die *entry, uint64_t *offset);

/* These take a DW_LANG_*. */
bool language_is_c(int language);
bool language_is_cplusplus(int language);
bool entry_is_fortran(Dwarf_Die *entry);
/* A DW_LANG_*, or -1 in a unit that does not say. */
int entry_language(Dwarf_Die *entry);

/* Matches a `name` that was made for the entry, by the rules of the entry's language. */
enum name_match entry_match(Dwarf_Die *entry, const struct name_pattern *pattern, const char *name);

/* With its namespaces and classes, or NULL if it has no name. It may have to search the entry's unit. */
char *entry_qualified_name(Dwarf_Die *entry);
/* The same as a demangler would spell it, with `(anonymous namespace)`. Only C++ and Fortran give scopes. */
char *entry_full_name(Dwarf_Die *entry);

/* Whether it was compiled from, or declared in, the file that the user typed. */
bool entry_is_from(Dwarf_Die *entry, const char *typed_file);
/* The absolute path of the file that its unit was compiled from, or NULL. */
char *entry_unit_path(Dwarf_Die *entry);
/* Likewise, of the file that declares it. */
char *entry_declared_path(Dwarf_Die *entry);
/* `path` as a unit's line table gives it, made absolute. */
char *entry_resolve_path(Dwarf_Die *entry, const char *path);

#endif
