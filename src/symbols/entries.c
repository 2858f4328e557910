#include "symbols/entries.h"

#include "symbols/names.h"

#include <stdlib.h>

struct walk {
    enum walk_reach reach;
    entry_visitor *visit;
    void *context;
};

static bool is_entered(int tag, enum walk_reach reach)
{
    switch (tag) {
    case DW_TAG_compile_unit:
    case DW_TAG_partial_unit:
    case DW_TAG_type_unit:
    case DW_TAG_namespace:
    case DW_TAG_module:
        return true;
    case DW_TAG_subprogram:
    case DW_TAG_inlined_subroutine:
    case DW_TAG_lexical_block:
    case DW_TAG_structure_type:
    case DW_TAG_class_type:
    case DW_TAG_union_type:
        return reach == WALK_WHOLLY;
    default:
        return false;
    }
}

static bool walk_from(const struct walk *walk, Dwarf_Die *entry, Dwarf_Die *function, int depth)
{
    if (!walk->visit(entry, function, walk->context)) {
        return false;
    }
    const int tag = dwarf_tag(entry);
    if (depth == ENTRY_MAX_DEPTH * 4 || !is_entered(tag, walk->reach)) {
        return true;
    }
    const bool is_function = tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine;
    Dwarf_Die child;
    FOR_EACH_CHILD (child, entry) {
        if (!walk_from(walk, &child, is_function ? entry : function, depth + 1)) {
            return false;
        }
    }
    return true;
}

bool entries_walk(Dwarf *dwarf, enum walk_reach reach, entry_visitor *visit, void *context)
{
    const struct walk walk = {reach, visit, context};
    Dwarf_CU *unit = NULL;
    uint8_t unit_type = 0;
    Dwarf_Die root;
    Dwarf_Die split_root;
    while (dwarf != NULL && dwarf_get_units(dwarf, unit, &unit, NULL, &unit_type, &root, &split_root) == 0) {
        Dwarf_Die *start = unit_type == DW_UT_skeleton ? &split_root : &root;
        if (start->cu != NULL && !walk_from(&walk, start, NULL, 0)) {
            return false;
        }
    }
    return true;
}

bool entry_number(Dwarf_Die *entry, unsigned attribute, uint64_t *value)
{
    Dwarf_Attribute found;
    return dwarf_formudata(dwarf_attr_integrate(entry, attribute, &found), value) == 0;
}

bool entry_type(Dwarf_Die *entry, Dwarf_Die *type)
{
    Dwarf_Attribute found;
    return dwarf_formref_die(dwarf_attr_integrate(entry, DW_AT_type, &found), type) != NULL;
}

static const char *entry_string(Dwarf_Die *entry, unsigned attribute)
{
    Dwarf_Attribute found;
    return dwarf_formstring(dwarf_attr_integrate(entry, attribute, &found));
}

const char *entry_linkage_name(Dwarf_Die *entry)
{
    const char *name = entry_string(entry, DW_AT_linkage_name);
    return name != NULL ? name : entry_string(entry, DW_AT_MIPS_linkage_name);
}

static Dwarf_Die declaration_of(Dwarf_Die *entry)
{
    Dwarf_Die declaration = *entry;
    Dwarf_Attribute link;
    for (int i = 0; i < ENTRY_MAX_DEPTH && (dwarf_attr(&declaration, DW_AT_abstract_origin, &link) != NULL ||
                                            dwarf_attr(&declaration, DW_AT_specification, &link) != NULL);
         i++) {
        dwarf_formref_die(&link, &declaration);
    }
    return declaration;
}

static bool is_plain_c(Dwarf_Die *entry)
{
    Dwarf_Die unit;
    const int language = dwarf_srclang(dwarf_diecu(entry, &unit, NULL, NULL));
    return language == DW_LANG_C || language == DW_LANG_C89 || language == DW_LANG_C99 || language == DW_LANG_C11;
}

char *entry_qualified_name(Dwarf_Die *entry)
{
    const char *linkage_name = entry_linkage_name(entry);
    if (linkage_name != NULL && g_str_has_prefix(linkage_name, "_Z")) {
        return name_of_function(linkage_name);
    }
    if (dwarf_diename(entry) == NULL) {
        return NULL;
    }
    GString *name = g_string_new(dwarf_diename(entry));
    Dwarf_Die declaration = declaration_of(entry);
    Dwarf_Die *scopes = NULL;
    const int count = is_plain_c(&declaration) ? 0 : dwarf_getscopes_die(&declaration, &scopes);
    for (int i = 1; i < count - 1; i++) {
        const char *scope = dwarf_diename(&scopes[i]);
        if (scope != NULL && dwarf_tag(&scopes[i]) != DW_TAG_compile_unit) {
            g_string_prepend(g_string_prepend(name, "::"), scope);
        }
    }
    free(scopes);
    return g_string_free(name, FALSE);
}

char *entry_resolve_path(Dwarf_Die *entry, const char *path)
{
    Dwarf_Die unit;
    if (path == NULL || dwarf_diecu(entry, &unit, NULL, NULL) == NULL) {
        return NULL;
    }
    const char *recorded_folder = entry_string(&unit, DW_AT_comp_dir);
    g_autofree char *folder = g_canonicalize_filename(recorded_folder != NULL ? recorded_folder : "/", "/");
    return g_canonicalize_filename(path, folder);
}

char *entry_unit_path(Dwarf_Die *entry)
{
    /* After link-time optimisation only the declaration is in the unit of its source file. */
    Dwarf_Die origin = *entry;
    Dwarf_Attribute link;
    dwarf_formref_die(dwarf_attr(entry, DW_AT_abstract_origin, &link), &origin);
    Dwarf_Die unit;
    return dwarf_diecu(&origin, &unit, NULL, NULL) == NULL ? NULL : entry_resolve_path(&unit, dwarf_diename(&unit));
}

/* dwarf_decl_file aborts on a split unit, and does not know that DWARF 5 counts files from 0. */
char *entry_declared_path(Dwarf_Die *entry)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number = 0;
    Dwarf_Half version = 0;
    Dwarf_Die unit;
    Dwarf_Files *files = NULL;
    if (dwarf_formudata(dwarf_attr_integrate(entry, DW_AT_decl_file, &attribute), &number) != 0 ||
        dwarf_cu_die(attribute.cu, &unit, &version, NULL, NULL, NULL, NULL, NULL) == NULL ||
        (number == 0 && version < 5) || dwarf_getsrcfiles(&unit, &files, NULL) != 0) {
        return NULL;
    }
    return entry_resolve_path(&unit, dwarf_filesrc(files, number, NULL, NULL));
}

bool entry_is_from(Dwarf_Die *entry, const char *typed_file)
{
    g_autofree char *unit = entry_unit_path(entry);
    if (path_ends_with(unit, typed_file)) {
        return true;
    }
    g_autofree char *declared = entry_declared_path(entry);
    return path_ends_with(declared, typed_file);
}
