#include "symbols/members.h"

#include "base/error.h"
#include "symbols/arrays.h"
#include "symbols/names.h"
#include "symbols/suggestions.h"
#include "symbols/type_index.h"

#include <string.h>

#define MEMBERS_LISTED 60U
#define STD_STRING_SIZE 32U

bool type_has_members(Dwarf_Die *resolved)
{
    return tag_has_members(dwarf_tag(resolved));
}

bool type_is_scalar(Dwarf_Die *type)
{
    Dwarf_Die peeled;
    return type->cu != NULL && entry_peel(type, &peeled) && !type_has_members(&peeled) &&
           dwarf_tag(&peeled) != DW_TAG_array_type;
}

struct type_search {
    struct name_pattern pattern;
    const char *scopes; /* those of the pattern */
    Dwarf_Die *definition;
};

static bool skip_other_types(Dwarf_Die *entry, Dwarf_Die *function, void *context)
{
    (void)function;
    const struct type_search *search = context;
    const char *own_name = type_has_members(entry) ? dwarf_diename(entry) : NULL;
    /* Working out an entry's scopes is slow, so the arguments of a template are compared first. */
    g_autofree char *scoped = g_strconcat(search->scopes, own_name, NULL);
    if (own_name == NULL || name_pattern_match(&search->pattern, scoped) == MATCH_NONE) {
        return true;
    }
    g_autofree char *name = entry_qualified_name(entry);
    *search->definition = *entry;
    return name_pattern_match(&search->pattern, name) == MATCH_NONE;
}

bool type_find_definition(struct module_file *file, const char *name, Dwarf_Die *definition)
{
    const char *start = name + (g_str_has_prefix(name, "::") ? strlen("::") : 0);
    g_autofree char *scopes = g_strndup(start, (size_t)(name_last_part(start) - start));
    struct type_search search = {.scopes = scopes, .definition = definition};
    name_pattern_init(&search.pattern, name);
    const bool found = !type_index_visit(module_file_types(file), name_last_part(name), skip_other_types, &search);
    name_pattern_deinit(&search.pattern);
    return found;
}

bool type_resolve(struct module_file *file, Dwarf_Die *type, Dwarf_Die *resolved)
{
    if (!entry_peel(type, resolved)) {
        return false;
    }
    if (!type_has_members(resolved) || !dwarf_hasattr(resolved, DW_AT_declaration)) {
        return true;
    }
    struct type_index *index = module_file_types(file);
    if (type_index_recall(index, resolved) == NULL) {
        g_autofree char *name = entry_qualified_name(resolved);
        g_autofree char *rooted = g_strconcat("::", name, NULL);
        Dwarf_Die definition;
        const bool is_found = name != NULL && type_find_definition(file, rooted, &definition);
        type_index_note(index, resolved, is_found ? definition : (Dwarf_Die){0});
    }
    const Dwarf_Die *known = type_index_recall(index, resolved);
    *resolved = known->cu != NULL ? *known : *resolved;
    return true;
}

static void spell(GString *out, Dwarf_Die *type, int depth)
{
    const int tag = dwarf_tag(type);
    const char *name = dwarf_diename(type);
    const char *keyword = tag == DW_TAG_structure_type ? "struct " : "";
    keyword = tag == DW_TAG_union_type ? "union " : keyword;
    keyword = tag == DW_TAG_enumeration_type ? "enum " : keyword;
    if (name != NULL && (entry_language(type) == DW_LANG_Rust || entry_language(type) == DW_LANG_Go)) {
        keyword = "";
    }
    if (name != NULL || type_has_members(type) || *keyword != '\0' || depth == ENTRY_MAX_DEPTH) {
        g_string_append_printf(out, "%s%s", keyword, name != NULL ? name : "{...}");
        return;
    }
    Dwarf_Die inner;
    if (entry_type(type, &inner)) {
        spell(out, &inner, depth + 1);
    } else {
        g_string_append(out, "void");
    }
    uint64_t length = 0;
    for (unsigned i = 0; tag == DW_TAG_array_type && array_dimension(type, i, &length); i++) {
        g_string_append_printf(out, "[%.0" G_GUINT64_FORMAT "]", length);
    }
    if (tag == DW_TAG_pointer_type || tag == DW_TAG_reference_type) {
        g_string_append(out, g_str_has_suffix(out->str, "*") ? "" : " ");
        g_string_append_c(out, tag == DW_TAG_pointer_type ? '*' : '&');
    } else if (tag == DW_TAG_subroutine_type) {
        g_string_append(out, "()");
    }
}

char *type_spelling(Dwarf_Die *type)
{
    GString *out = g_string_new(NULL);
    spell(out, type, 0);
    return g_string_free(out, FALSE);
}

struct member_search {
    struct module_file *file;
    const char *name;
    GArray *found;     /* struct member */
    GPtrArray *owners; /* for each of those, `Class::name` */
    GPtrArray *others; /* every name that was passed over */
};

/* A virtual base's place is computed as `dup, deref, SLOT, minus, deref, plus`. */
static void enter_virtual_base(const Dwarf_Op *operations, size_t count, struct member *at)
{
    enum { OPERATIONS = 6, SLOT = 2 };
    if (count != OPERATIONS || at->virtual_slot != 0) {
        at->virtual_slot = UINT64_MAX;
        return;
    }
    const uint8_t atom = operations[SLOT].atom;
    at->virtual_slot =
        atom >= DW_OP_lit0 && atom <= DW_OP_lit31 ? (uint64_t)atom - DW_OP_lit0 : operations[SLOT].number;
    at->virtual_pointer = at->bit_position / 8;
    at->bit_position = 0;
}

void member_add_position(struct module_file *file, Dwarf_Die *entry, struct member *at)
{
    Dwarf_Attribute attribute;
    Dwarf_Op *operations = NULL;
    size_t count = 0;
    uint64_t number = 0;
    if (entry_member_offset(entry, &number)) {
        at->bit_position += number * 8;
    } else if (dwarf_getlocation(dwarf_attr(entry, DW_AT_data_member_location, &attribute), &operations, &count) == 0) {
        enter_virtual_base(operations, count, at);
    }
    entry_number(entry, DW_AT_bit_size, &at->bit_size);
    Dwarf_Sword from_top = 0;
    Dwarf_Die type;
    if (entry_number(entry, DW_AT_data_bit_offset, &number)) {
        at->bit_position += number;
    } else if (dwarf_formsdata(dwarf_attr(entry, DW_AT_bit_offset, &attribute), &from_top) == 0) {
        /* Before DWARF 5, bits count from the top of the storage unit. */
        if (!entry_number(entry, DW_AT_byte_size, &number)) {
            number = entry_type(entry, &type) ? type_size(file, &type, 0) : 0;
        }
        at->bit_position += number * 8 - (uint64_t)from_top - at->bit_size;
    }
}

static void note_member(struct member_search *search, Dwarf_Die *owner, const struct member *member)
{
    for (guint i = 0; i < search->found->len; i++) {
        const struct member *known = &g_array_index(search->found, struct member, i);
        if (known->entry.addr == member->entry.addr && (member->is_static || member->virtual_slot != 0)) {
            return;
        }
    }
    const char *owner_name = dwarf_diename(owner);
    g_array_append_val(search->found, *member);
    g_ptr_array_add(search->owners, g_strconcat(owner_name != NULL ? owner_name : "", "::", search->name, NULL));
}

/* Fortran, Ada and Pascal have no letter case, Rust calls a tuple's parts `__0` and so on, and clang's `_vptr$Shape` is
 * gcc's
 * `_vptr.Shape`. */
static bool is_called(Dwarf_Die *member, const char *name, const char *typed)
{
    if (name == NULL || strcmp(name, typed) == 0) {
        return name != NULL;
    }
    if (g_str_has_prefix(name, "_vptr") && g_str_has_prefix(typed, "_vptr")) {
        const size_t stem = strlen("_vptr.");
        return strlen(name) > stem && strlen(typed) > stem && strcmp(name + stem, typed + stem) == 0;
    }
    return g_ascii_isdigit(*typed) ? g_str_has_prefix(name, "__") && strcmp(name + 2, typed) == 0
                                   : g_ascii_strcasecmp(name, typed) == 0 &&
                                         (entry_uses_parentheses(member) || entry_language(member) == DW_LANG_Pascal83);
}

/* A type that Fortran extends is a member with that type's name, and Go marks what a struct embeds. */
static bool is_parent_part(Dwarf_Die *member)
{
    if (dwarf_tag(member) != DW_TAG_member) {
        return dwarf_tag(member) == DW_TAG_inheritance;
    }
    enum { GO_EMBEDDED_FIELD = 0x2903 };
    Dwarf_Attribute attribute;
    Dwarf_Die type;
    bool embedded = false;
    uint64_t offset = 0;
    dwarf_formflag(dwarf_attr(member, GO_EMBEDDED_FIELD, &attribute), &embedded);
    return embedded || (entry_is_fortran(member) && entry_member_offset(member, &offset) && offset == 0 &&
                        entry_type(member, &type) && dwarf_diename(member) != NULL &&
                        g_strcmp0(dwarf_diename(&type), dwarf_diename(member)) == 0);
}

static void search_type(struct member_search *search, Dwarf_Die *type, struct member start, const char *class_wanted,
                        int depth);

static void search_variants(struct member_search *search, Dwarf_Die *part, struct member start, int depth)
{
    start.variant_part = *part;
    start.variant_position = start.bit_position;
    Dwarf_Die variant;
    FOR_EACH_CHILD (variant, part) {
        if (dwarf_tag(&variant) == DW_TAG_variant) {
            start.variant = variant;
            search_type(search, &variant, start, NULL, depth + 1);
        }
    }
}

/* `class_wanted` is NULL once the search is inside the class that the user named, if any. A class's own members hide
 * those of its bases. */
static void search_type(struct member_search *search, Dwarf_Die *type, struct member start, const char *class_wanted,
                        int depth)
{
    if (class_wanted != NULL && g_strcmp0(dwarf_diename(type), class_wanted) == 0) {
        class_wanted = NULL;
    }
    const guint found_before = search->found->len;
    for (int pass = 0; pass < 2 && search->found->len == found_before && depth < ENTRY_MAX_DEPTH; pass++) {
        Dwarf_Die child;
        FOR_EACH_CHILD (child, type) {
            const int tag = dwarf_tag(&child);
            if (pass == 0 && tag == DW_TAG_variant_part && class_wanted == NULL) {
                search_variants(search, &child, start, depth);
            }
            if (pass == 0 ? tag != DW_TAG_member && tag != DW_TAG_variable : !is_parent_part(&child)) {
                continue;
            }
            struct member member = start;
            member.entry = child;
            member.is_static = tag == DW_TAG_variable || dwarf_hasattr(&child, DW_AT_declaration);
            member_add_position(search->file, &child, &member);
            const char *name = dwarf_diename(&child);
            Dwarf_Die inner;
            if ((name == NULL || pass == 1) && entry_type(&child, &inner) &&
                type_resolve(search->file, &inner, &inner)) {
                search_type(search, &inner, member, class_wanted, depth + 1);
            } else if (class_wanted == NULL && is_called(&child, name, search->name)) {
                note_member(search, type, &member);
            } else if (name != NULL && !dwarf_hasattr(&child, DW_AT_artificial)) {
                g_ptr_array_add(search->others, g_strdup(name));
            }
        }
    }
}

static bool explain_failure(const struct member_search *search, Dwarf_Die *type, const char *name, GError **error)
{
    g_autofree char *spelling = type_spelling(type);
    g_autoptr(GString) text = g_string_new(spelling);
    if (search->found->len > 1) {
        g_string_append_printf(text, " inherits several members called '%s'; choose one of ", name);
        name_list_append(text, search->owners, MEMBERS_LISTED);
    } else if (dwarf_hasattr(type, DW_AT_declaration) && module_file_dwarf_problem(search->file) != NULL) {
        g_string_append(text, " is only declared in the debug info that can be read");
    } else if (dwarf_hasattr(type, DW_AT_declaration)) {
        g_string_append(text, " is only declared in the debug info; build the file that defines it with -g, or build "
                              "this one with clang's -fstandalone-debug or gcc's -femit-class-debug-always");
    } else {
        g_string_append_printf(text, " has no member '%s'; %s", name,
                               search->others->len > 0 ? "its members are " : "it has none");
        name_list_append(text, search->others, MEMBERS_LISTED);
        struct suggestions near;
        suggestions_init(&near, name);
        for (guint i = 0; i < search->others->len; i++) {
            suggestions_offer(&near, search->others->pdata[i]);
        }
        suggestions_append(&near, text);
        suggestions_deinit(&near);
    }
    return fail_with(error, "%s", text->str);
}

bool member_find(struct module_file *file, Dwarf_Die *type, const char *name, struct member *member, GError **error)
{
    g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(struct member));
    g_autoptr(GPtrArray) owners = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) others = g_ptr_array_new_with_free_func(g_free);
    struct member_search search = {file, name_last_part(name), found, owners, others};
    g_autofree char *scope = search.name == name ? NULL : g_strndup(name, (size_t)(search.name - name) - 2);
    search_type(&search, type, (struct member){0}, scope == NULL ? NULL : name_last_part(scope), 0);
    if (found->len != 1) {
        return explain_failure(&search, type, name, error);
    }
    *member = g_array_index(found, struct member, 0);
    return true;
}

bool array_dimension(Dwarf_Die *array, unsigned dimension, uint64_t *length)
{
    struct array_description description;
    array_describe(array, &description);
    *length = dimension < description.rank ? array_length(&description, dimension) : 0;
    return dimension < description.rank;
}

bool type_is_declared_string(Dwarf_Die *resolved)
{
    const char *name = dwarf_hasattr(resolved, DW_AT_declaration) ? dwarf_diename(resolved) : NULL;
    g_autofree char *qualified =
        name != NULL && g_str_has_prefix(name, "basic_string<") ? entry_qualified_name(resolved) : NULL;
    return qualified != NULL && g_str_has_prefix(qualified, "std::__cxx11::");
}

static uint64_t size_at_depth(struct module_file *file, Dwarf_Die *type, unsigned indexed, int depth)
{
    Dwarf_Die resolved;
    uint64_t size = 0;
    if (depth == ENTRY_MAX_DEPTH || !type_resolve(file, type, &resolved)) {
        return 0;
    }
    if (dwarf_tag(&resolved) != DW_TAG_array_type) {
        if (dwarf_aggregate_size(&resolved, &size) == 0) {
            return size;
        }
        return type_is_declared_string(&resolved) ? STD_STRING_SIZE : 0;
    }
    struct array_description array;
    array_describe(&resolved, &array);
    if (array.problem != NULL || array.has_descriptor) {
        return indexed == 0 && !array.has_descriptor && entry_number(&resolved, DW_AT_byte_size, &size) ? size : 0;
    }
    size = size_at_depth(file, &array.element, 0, depth + 1);
    for (unsigned i = 0; i + indexed < array.rank; i++) {
        const unsigned number = array_by_speed(&array, i);
        const int64_t stride = array.dimensions[number].stride.constant;
        size = (stride > 0 ? (uint64_t)stride : size) * array_length(&array, number);
    }
    return size;
}

uint64_t type_size(struct module_file *file, Dwarf_Die *type, unsigned indexed)
{
    return size_at_depth(file, type, indexed, 0);
}
