#include "symbols/die_facts.h"

bool die_number(Dwarf_Die *die, unsigned attribute, uint64_t *number)
{
    Dwarf_Attribute found;
    return dwarf_attr_integrate(die, attribute, &found) != NULL && dwarf_formudata(&found, number) == 0;
}

const char *die_text(Dwarf_Die *die, unsigned attribute)
{
    Dwarf_Attribute found;
    return dwarf_formstring(dwarf_attr_integrate(die, attribute, &found));
}

bool die_follow(Dwarf_Die *die, unsigned attribute, Dwarf_Die *target)
{
    Dwarf_Attribute found;
    if (dwarf_formref_die(dwarf_attr_integrate(die, attribute, &found), target) == NULL) {
        return false;
    }
    Dwarf_Die definition;
    if (dwarf_formref_die(dwarf_attr(target, DW_AT_signature, &found), &definition) != NULL) {
        *target = definition;
    }
    return true;
}

bool die_peel(Dwarf_Die *type, Dwarf_Die *peeled)
{
    *peeled = *type;
    for (int step = 0; step < DIE_MAX_NESTING; step++) {
        const int tag = dwarf_tag(peeled);
        if (tag != DW_TAG_typedef && tag != DW_TAG_const_type && tag != DW_TAG_volatile_type &&
            tag != DW_TAG_restrict_type && tag != DW_TAG_atomic_type) {
            return true;
        }
        if (!die_follow(peeled, DW_AT_type, peeled)) {
            return false;
        }
    }
    return false;
}

bool die_in_cplusplus(Dwarf_Die *die)
{
    Dwarf_Die root;
    const int language = dwarf_diecu(die, &root, NULL, NULL) != NULL ? dwarf_srclang(&root) : -1;
    return language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_03 ||
           language == DW_LANG_C_plus_plus_11 || language == DW_LANG_C_plus_plus_14;
}

/* Entries are stored depth first, so a descendant lies in the last child that does not start after it. */
static bool step_towards(Dwarf_Die *scope, Dwarf_Off target)
{
    Dwarf_Die parent = *scope;
    Dwarf_Die child;
    bool found = false;
    DIE_FOR_EACH_CHILD(child, &parent)
    {
        if (dwarf_dieoffset(&child) > target) {
            break;
        }
        *scope = child;
        found = true;
    }
    return found && dwarf_dieoffset(scope) != target;
}

char *die_qualified_name(Dwarf_Die *die)
{
    const char *name = die_text(die, DW_AT_name);
    if (name == NULL || !die_in_cplusplus(die)) {
        return g_strdup(name);
    }
    Dwarf_Die declaration = *die;
    Dwarf_Die scope;
    if (die_follow(&declaration, DW_AT_abstract_origin, &scope)) {
        declaration = scope;
    }
    if (die_follow(&declaration, DW_AT_specification, &scope)) {
        declaration = scope;
    }
    GString *qualified = g_string_new(NULL);
    const bool has_root = dwarf_diecu(&declaration, &scope, NULL, NULL) != NULL;
    for (int depth = 0; has_root && depth < DIE_MAX_NESTING && step_towards(&scope, dwarf_dieoffset(&declaration));
         depth++) {
        const char *part = die_text(&scope, DW_AT_name);
        if (part != NULL || dwarf_tag(&scope) == DW_TAG_namespace) {
            g_string_append_printf(qualified, "%s::", part != NULL ? part : "(anonymous namespace)");
        }
    }
    return g_string_free(g_string_append(qualified, name), FALSE);
}

bool die_next_unit(Dwarf *dwarf, Dwarf_CU **unit, Dwarf_Die *root)
{
    uint8_t unit_type = 0;
    Dwarf_Die split;
    if (dwarf == NULL || dwarf_get_units(dwarf, *unit, unit, NULL, &unit_type, root, &split) != 0 || root->cu == NULL) {
        return false;
    }
    if (unit_type == DW_UT_skeleton && split.cu != NULL) {
        *root = split;
    }
    return true;
}
