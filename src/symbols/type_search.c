#include "symbols/type_search.h"

#include "symbols/type_index.h"

struct search {
    bool (*offer)(struct search *search, Dwarf_Die *candidate); /* true ends the search */
    const char *name;
    bool in_functions;
    bool found;
    Dwarf_Die result;

    const char *qualified_name;
    uint64_t size;
    const char *selectors;
};

static bool search_scope(struct search *search, Dwarf_Die *scope, int depth)
{
    Dwarf_Die child;
    FOR_EACH_CHILD (child, scope) {
        const int tag = dwarf_tag(&child);
        const bool is_code =
            tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine;
        if (!is_code && g_strcmp0(dwarf_diename(&child), search->name) == 0 && search->offer(search, &child)) {
            return true;
        }
        const bool enter = is_code ? search->in_functions : tag == DW_TAG_namespace || tag_has_members(tag);
        if (enter && depth < ENTRY_MAX_DEPTH && search_scope(search, &child, depth + 1)) {
            return true;
        }
    }
    return false;
}

static bool search_unit(Dwarf_Die *unit, G_GNUC_UNUSED Dwarf_Die *function, void *search)
{
    return !search_scope(search, unit, 0);
}

static void search_units(struct search *search, Dwarf *dwarf)
{
    entries_walk(dwarf, WALK_UNITS, search_unit, search);
}

static bool search_everywhere(struct search *search, Dwarf *dwarf, Dwarf_Die *result)
{
    search_units(search, dwarf);
    if (!search->found && dwarf != NULL) {
        search_units(search, dwarf_getalt(dwarf));
    }
    if (!search->found) {
        search->in_functions = true;
        search_units(search, dwarf);
    }
    *result = search->result;
    return search->found;
}

static bool offer_type(struct search *search, Dwarf_Die *candidate)
{
    const int tag = dwarf_tag(candidate);
    if ((!tag_has_members(tag) && tag != DW_TAG_typedef && tag != DW_TAG_enumeration_type && tag != DW_TAG_base_type) ||
        dwarf_hasattr(candidate, DW_AT_declaration)) {
        return false;
    }
    if (search->qualified_name != search->name) {
        g_autofree char *qualified = entry_full_name(candidate);
        if (qualified == NULL || !g_str_has_suffix(qualified, search->qualified_name)) {
            return false;
        }
    }
    Dwarf_Word size = 0;
    const bool fits = dwarf_aggregate_size(candidate, &size) == 0 && size != 0 && search->size % size == 0;
    if (fits || !search->found) {
        search->result = *candidate;
        search->found = true;
    }
    return fits;
}

static bool offer_tagged(struct search *search, Dwarf_Die *candidate)
{
    return dwarf_tag(candidate) != DW_TAG_typedef && offer_type(search, candidate);
}

static const char *last_component(const char *name)
{
    const char *scope = g_strrstr_len(name, (gssize)strcspn(name, "<"), "::");
    return scope != NULL ? scope + 2 : name;
}

static bool offer_indexed(Dwarf_Die *entry, G_GNUC_UNUSED Dwarf_Die *function, void *context)
{
    struct search *search = context;
    return g_strcmp0(dwarf_diename(entry), search->name) != 0 || !search->offer(search, entry);
}

bool type_search_named(struct module_file *file, const char *name, uint64_t size, Dwarf_Die *type)
{
    static const char *const keywords[] = {"struct ", "class ", "union ", "enum "};
    struct search search = {.offer = offer_type, .qualified_name = name, .size = size};
    for (size_t i = 0; i < G_N_ELEMENTS(keywords); i++) {
        if (g_str_has_prefix(name, keywords[i])) {
            search.qualified_name = name + strlen(keywords[i]);
            search.offer = offer_tagged;
        }
    }
    search.name = last_component(search.qualified_name);
    type_index_visit(module_file_types(file), search.name, offer_indexed, &search);
    if (!search.found) {
        search.in_functions = true;
        search_units(&search, module_file_dwarf(file));
    }
    *type = search.result;
    return search.found;
}

static size_t identifier_length(const char *text)
{
    size_t length = 0;
    while (g_ascii_isalnum(text[length]) || text[length] == '_') {
        length++;
    }
    return length;
}

/* From a pointer or an array to what it holds. */
static bool step_inside(Dwarf_Die *type)
{
    return entry_peel(type, type) && (dwarf_tag(type) == DW_TAG_pointer_type || dwarf_tag(type) == DW_TAG_array_type) &&
           entry_type(type, type);
}

static bool step_to_member(Dwarf_Die *type, const char *name, size_t length)
{
    Dwarf_Die aggregate;
    Dwarf_Die member;
    if (!entry_peel(type, &aggregate)) {
        return false;
    }
    FOR_EACH_CHILD (member, &aggregate) {
        const char *found = dwarf_diename(&member);
        if (found != NULL && strncmp(found, name, length) == 0 && found[length] == '\0') {
            return entry_type(&member, type);
        }
    }
    return false;
}

static bool apply_selectors(Dwarf_Die *type, const char *selectors)
{
    while (selectors[0] != '\0') {
        const bool arrow = g_str_has_prefix(selectors, "->");
        if ((arrow || selectors[0] == '[') && !step_inside(type)) {
            return false;
        }
        if (selectors[0] == '[' && strchr(selectors, ']') != NULL) {
            selectors = strchr(selectors, ']') + 1;
            continue;
        }
        const char *name = selectors + (arrow ? 2 : 1);
        const size_t length = identifier_length(name);
        if ((!arrow && selectors[0] != '.') || !step_to_member(type, name, length)) {
            return false;
        }
        selectors = name + length;
    }
    return true;
}

static bool offer_variable(struct search *search, Dwarf_Die *candidate)
{
    const int tag = dwarf_tag(candidate);
    search->found = (tag == DW_TAG_variable || tag == DW_TAG_formal_parameter) &&
                    entry_type(candidate, &search->result) && apply_selectors(&search->result, search->selectors) &&
                    step_inside(&search->result);
    return search->found;
}

bool type_search_pointee(Dwarf *dwarf, Dwarf_Die *function, const char *expression, Dwarf_Die *type)
{
    expression = last_component(expression);
    g_autofree char *name = g_strndup(expression, identifier_length(expression));
    struct search search = {.offer = offer_variable, .name = name, .selectors = expression + strlen(name)};
    if (function == NULL) {
        return search_everywhere(&search, dwarf, type);
    }
    search.in_functions = true;
    search_scope(&search, function, 0);
    *type = search.result;
    return search.found;
}
