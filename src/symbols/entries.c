#include "symbols/entries.h"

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
        return reach != WALK_UNITS;
    case DW_TAG_subprogram:
    case DW_TAG_inlined_subroutine:
    case DW_TAG_lexical_block:
    case DW_TAG_structure_type:
    case DW_TAG_class_type:
    case DW_TAG_union_type:
        return reach == WALK_ALL;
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

bool entries_walk_unit(Dwarf_Die *unit, enum walk_reach reach, entry_visitor *visit, void *context)
{
    return walk_from(&(struct walk){reach, visit, context}, unit, NULL, 0);
}

bool entries_next_unit(Dwarf *dwarf, Dwarf_CU **unit, Dwarf_Die *root)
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

/* A .dwo file has type units of its own. */
static bool walk_split_types(const struct walk *walk, Dwarf *split)
{
    Dwarf_Die root;
    for (Dwarf_CU *unit = NULL; entries_next_unit(split, &unit, &root);) {
        if (dwarf_tag(&root) == DW_TAG_type_unit && !walk_from(walk, &root, NULL, 0)) {
            return false;
        }
    }
    return true;
}

bool entries_walk(Dwarf *dwarf, enum walk_reach reach, entry_visitor *visit, void *context)
{
    const struct walk walk = {reach, visit, context};
    const Dwarf *last_split = dwarf; /* all units of a .dwp file have the same */
    Dwarf_Die root;
    for (Dwarf_CU *unit = NULL; entries_next_unit(dwarf, &unit, &root);) {
        Dwarf *owner = dwarf_cu_getdwarf(root.cu);
        if (!walk_from(&walk, &root, NULL, 0) ||
            (owner != dwarf && owner != last_split && !walk_split_types(&walk, owner))) {
            return false;
        }
        last_split = owner != dwarf ? owner : last_split;
    }
    return true;
}

void entries_walk_fortran(struct module_file *file, entry_visitor *visit, void *context)
{
    Dwarf *dwarf = module_file_has_fortran(file) ? module_file_dwarf(file) : NULL;
    Dwarf_Die root;
    for (Dwarf_CU *unit = NULL; entries_next_unit(dwarf, &unit, &root);) {
        if (entry_is_fortran(&root)) {
            entries_walk_unit(&root, WALK_ALL, visit, context);
        }
    }
}

bool entry_number(Dwarf_Die *entry, unsigned attribute, uint64_t *value)
{
    Dwarf_Attribute found;
    return dwarf_formudata(dwarf_attr_integrate(entry, attribute, &found), value) == 0;
}

bool entry_type(Dwarf_Die *entry, Dwarf_Die *type)
{
    Dwarf_Attribute found;
    Dwarf_Die target;
    if (dwarf_formref_die(dwarf_attr_integrate(entry, DW_AT_type, &found), &target) == NULL) {
        return false;
    }
    if (dwarf_formref_die(dwarf_attr(&target, DW_AT_signature, &found), type) == NULL) {
        *type = target;
    }
    return true;
}

/* Go writes an expression as a block, which libdw refuses from DWARF 4 on. A short one has the same bytes in the
 * proper form. */
bool entry_location_attribute(Dwarf_Die *entry, Dwarf_Attribute *location)
{
    Dwarf_Block block;
    if (dwarf_attr(entry, DW_AT_location, location) == NULL) {
        return false;
    }
    if (location->form == DW_FORM_block1 && dwarf_formblock(location, &block) == 0 && block.length <= INT8_MAX) {
        location->form = DW_FORM_exprloc;
    }
    return true;
}

bool entry_peel(Dwarf_Die *type, Dwarf_Die *peeled)
{
    *peeled = *type;
    for (int step = 0; step < ENTRY_MAX_DEPTH; step++) {
        const int tag = dwarf_tag(peeled);
        if (tag != DW_TAG_typedef && tag != DW_TAG_const_type && tag != DW_TAG_volatile_type &&
            tag != DW_TAG_restrict_type && tag != DW_TAG_atomic_type && tag != DW_TAG_immutable_type &&
            tag != DW_TAG_packed_type && tag != DW_TAG_shared_type) {
            return true;
        }
        if (!entry_type(peeled, peeled)) {
            return false;
        }
    }
    return false;
}

bool entry_is_part(Dwarf_Die *entry)
{
    const int tag = dwarf_tag(entry);
    return (tag == DW_TAG_member || tag == DW_TAG_inheritance) && !dwarf_hasattr(entry, DW_AT_declaration);
}

bool entry_member_offset(Dwarf_Die *entry, uint64_t *offset)
{
    Dwarf_Attribute location;
    Dwarf_Op *operations = NULL;
    size_t count = 0;
    *offset = 0;
    if (dwarf_attr(entry, DW_AT_data_member_location, &location) == NULL) {
        return true;
    }
    /* DWARF 2 has an addition where later versions have a number, and libdw gives both as the addition. */
    if (dwarf_getlocation(&location, &operations, &count) != 0 || count != 1) {
        return dwarf_formudata(&location, offset) == 0;
    }
    *offset = operations[0].number;
    return true;
}

const char *entry_string(Dwarf_Die *entry, unsigned attribute)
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

/* These are newer than some releases of dwarf.h. */
enum { LANGUAGE_CPLUSPLUS_17 = 0x2a, LANGUAGE_CPLUSPLUS_20 = 0x2b, LANGUAGE_C17 = 0x2c, LANGUAGE_FORTRAN_18 = 0x2d };

bool language_is_c(int language)
{
    return language == DW_LANG_C || language == DW_LANG_C89 || language == DW_LANG_C99 || language == DW_LANG_C11 ||
           language == LANGUAGE_C17 || language == DW_LANG_ObjC;
}

bool language_is_cplusplus(int language)
{
    return language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_03 ||
           language == DW_LANG_C_plus_plus_11 || language == DW_LANG_C_plus_plus_14 ||
           language == LANGUAGE_CPLUSPLUS_17 || language == LANGUAGE_CPLUSPLUS_20 || language == DW_LANG_ObjC_plus_plus;
}

int entry_language(Dwarf_Die *entry)
{
    Dwarf_Die unit;
    return dwarf_diecu(entry, &unit, NULL, NULL) != NULL ? dwarf_srclang(&unit) : -1;
}

bool entry_is_fortran(Dwarf_Die *entry)
{
    const int language = entry_language(entry);
    return language == DW_LANG_Fortran77 || language == DW_LANG_Fortran90 || language == DW_LANG_Fortran95 ||
           language == DW_LANG_Fortran03 || language == DW_LANG_Fortran08 || language == LANGUAGE_FORTRAN_18;
}

enum name_match entry_match(Dwarf_Die *entry, const struct name_pattern *pattern, const char *name)
{
    if (entry_is_fortran(entry)) {
        return name_pattern_match_any_case(pattern, name);
    }
    const char *symbol = entry_linkage_name(entry);
    return symbol != NULL ? name_pattern_match_symbol(pattern, symbol, name) : name_pattern_match(pattern, name);
}

/* Entries are stored depth first, so a descendant lies in the last child that does not start after it. */
static bool step_towards(Dwarf_Die *scope, Dwarf_Off target)
{
    Dwarf_Die parent = *scope;
    Dwarf_Die child;
    bool found = false;
    FOR_EACH_CHILD (child, &parent) {
        if (dwarf_dieoffset(&child) > target) {
            break;
        }
        *scope = child;
        found = true;
    }
    return found && dwarf_dieoffset(scope) != target;
}

/* A class that a type unit defines may be a stub without a name. */
static const char *scope_name(Dwarf_Die *scope)
{
    Dwarf_Attribute signature;
    Dwarf_Die definition;
    const bool is_stub = dwarf_formref_die(dwarf_attr(scope, DW_AT_signature, &signature), &definition) != NULL;
    return dwarf_diename(is_stub ? &definition : scope);
}

static char *name_in_scopes(Dwarf_Die *entry, const char *anonymous_namespace)
{
    Dwarf_Die declaration = declaration_of(entry);
    Dwarf_Die scope;
    GString *name = g_string_new(NULL);
    const bool has_root = dwarf_diecu(&declaration, &scope, NULL, NULL) != NULL;
    for (int depth = 0; has_root && depth < ENTRY_MAX_DEPTH && step_towards(&scope, dwarf_dieoffset(&declaration));
         depth++) {
        const char *part = scope_name(&scope);
        part = part == NULL && dwarf_tag(&scope) == DW_TAG_namespace ? anonymous_namespace : part;
        if (part != NULL && dwarf_tag(&scope) != DW_TAG_common_block) {
            g_string_append_printf(name, "%s::", part);
        }
    }
    return g_string_free(g_string_append(name, dwarf_diename(entry)), FALSE);
}

char *entry_qualified_name(Dwarf_Die *entry)
{
    const char *linkage_name = entry_linkage_name(entry);
    if (linkage_name != NULL && symbol_is_mangled(linkage_name)) {
        return name_of_function(linkage_name);
    }
    Dwarf_Die declaration = declaration_of(entry);
    const char *name = dwarf_diename(entry);
    return name == NULL || language_is_c(entry_language(&declaration)) ? g_strdup(name) : name_in_scopes(entry, NULL);
}

char *entry_full_name(Dwarf_Die *entry)
{
    /* A unit that dwz has made has no language attribute, and is treated as C++. */
    const int language = entry_language(entry);
    const char *name = dwarf_diename(entry);
    return name == NULL || (language >= 0 && !language_is_cplusplus(language) && !entry_is_fortran(entry))
               ? g_strdup(name)
               : name_in_scopes(entry, "(anonymous namespace)");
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
