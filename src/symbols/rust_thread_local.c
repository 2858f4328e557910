#include "symbols/rust_thread_local.h"

#include <string.h>

#define MOST_WRAPPERS 12

static bool is_storage(Dwarf_Die *type)
{
    g_autofree char *name = entry_qualified_name(type);
    const char *own = dwarf_diename(type);
    return name != NULL && g_str_has_prefix(name, "std::") &&
           (g_str_has_prefix(own, "Storage<") || g_str_has_prefix(own, "Key<"));
}

static bool first_type_parameter(Dwarf_Die *generic, Dwarf_Die *type)
{
    Dwarf_Die child;
    FOR_EACH_CHILD (child, generic) {
        if (dwarf_tag(&child) == DW_TAG_template_type_parameter) {
            return entry_type(&child, type);
        }
    }
    return false;
}

/* A state beside the value may have the wanted type too. In some releases the state is the only member, and holds the
 * value. */
static bool is_mere_state(Dwarf_Die *outer, const char *name)
{
    if (!g_str_has_suffix(name, "state")) {
        return false;
    }
    unsigned members = 0;
    Dwarf_Die child;
    FOR_EACH_CHILD (child, outer) {
        members += dwarf_tag(&child) == DW_TAG_member;
    }
    return members > 1;
}

/* Looks through structs, unions and the variants of enums, but not at an enum's tag, which has no name. */
static bool find_member_of_type(Dwarf_Die *outer, const Dwarf_Die *wanted, uint64_t *offset, int depth)
{
    Dwarf_Die child;
    FOR_EACH_CHILD (child, outer) {
        const int tag = dwarf_tag(&child);
        const char *name = dwarf_diename(&child);
        Dwarf_Die inner = child;
        uint64_t start = 0;
        const bool is_member = tag == DW_TAG_member && name != NULL && !is_mere_state(outer, name) &&
                               entry_type(&child, &inner) && entry_member_offset(&child, &start);
        if ((is_member && inner.addr == wanted->addr) ||
            ((is_member || tag == DW_TAG_variant_part || tag == DW_TAG_variant) && depth < MOST_WRAPPERS &&
             find_member_of_type(&inner, wanted, offset, depth + 1))) {
            *offset += start;
            return true;
        }
    }
    return false;
}

bool rust_thread_local_value(Dwarf_Die *storage, Dwarf_Die *type, uint64_t *offset)
{
    *offset = 0;
    return is_storage(storage) && first_type_parameter(storage, type) && find_member_of_type(storage, type, offset, 0);
}
