#include "symbols/type_listing.h"

#include "symbols/members.h"

#include <string.h>

struct search {
    struct module_file *file;
    struct name_pattern pattern;
    const char *kind; /* that the glob asks for, or NULL */
    bool with_members;
    GString *scope;      /* the names around the present entry, each with its `::` */
    GHashTable *seen;    /* every unit repeats the types that it uses */
    GHashTable *imports; /* the units of dwz that have been walked */
    GArray *listing;
};

static const char *kind_of(int tag)
{
    switch (tag) {
    case DW_TAG_structure_type:
        return "struct";
    case DW_TAG_class_type:
        return "class";
    case DW_TAG_union_type:
        return "union";
    case DW_TAG_enumeration_type:
        return "enum";
    case DW_TAG_typedef:
        return "typedef";
    default:
        return NULL;
    }
}

/* The members of bases and of anonymous members are listed as the type's own, since a SPEC names them so. */
static void add_members(struct module_file *file, Dwarf_Die *type, struct member start, GArray *members, int depth)
{
    Dwarf_Die child;
    FOR_EACH_CHILD (child, type) {
        Dwarf_Die declared;
        Dwarf_Die inner;
        if (!entry_is_part(&child) || !entry_type(&child, &declared)) {
            continue;
        }
        struct member member = start;
        member_add_position(file, &child, &member);
        if (dwarf_diename(&child) != NULL) {
            const struct listed_member listed = {.name = g_strdup(dwarf_diename(&child)),
                                                 .type = type_spelling(&declared),
                                                 .has_offset = member.virtual_slot == 0,
                                                 .bit_position = member.bit_position,
                                                 .bit_size = member.bit_size,
                                                 .size = type_size(file, &declared, 0)};
            g_array_append_val(members, listed);
        } else if (depth < ENTRY_MAX_DEPTH && type_resolve(file, &declared, &inner)) {
            add_members(file, &inner, member, members, depth + 1);
        }
    }
}

static void add_type(struct search *search, Dwarf_Die *entry, const char *name)
{
    struct listed_symbol listed = {.kind = kind_of(dwarf_tag(entry))};
    Dwarf_Die target;
    /* Go has a typedef of the same name for each struct. */
    if (dwarf_tag(entry) == DW_TAG_typedef && entry_language(entry) == DW_LANG_Go && entry_type(entry, &target) &&
        type_has_members(&target) && g_strcmp0(dwarf_diename(&target), name) == 0) {
        return;
    }
    dwarf_decl_line(entry, &listed.line);
    if (!g_hash_table_add(search->seen,
                          g_strdup_printf("%s %s %d %d", listed.kind, name, listed.line, dwarf_bytesize(entry))) ||
        entry_match(entry, &search->pattern, name) == MATCH_NONE) {
        return;
    }
    listed.name = g_strdup(name);
    listed.spec = g_strdup(name);
    listed.size = type_size(search->file, entry, 0);
    listed.file = entry_declared_path(entry);
    listed.type = dwarf_tag(entry) == DW_TAG_typedef && entry_type(entry, &target) ? type_spelling(&target) : NULL;
    if (search->with_members && type_resolve(search->file, entry, &target) && type_has_members(&target)) {
        listed.members = listed_members_create();
        add_members(search->file, &target, (struct member){0}, listed.members, 0);
    }
    g_array_append_val(search->listing, listed);
}

static bool is_asked_for(const struct search *search, Dwarf_Die *entry, const char *own_name)
{
    const char *kind = kind_of(dwarf_tag(entry));
    return kind != NULL && own_name != NULL && (search->kind == NULL || strcmp(search->kind, kind) == 0) &&
           name_pattern_may_match(&search->pattern, own_name) && !dwarf_hasattr(entry, DW_AT_declaration);
}

static bool may_hold_types(int tag)
{
    return tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block ||
           tag_has_members(tag);
}

/* It keeps the scopes itself, as finding them anew for each entry would take a pass over its unit. */
static void walk(struct search *search, Dwarf_Die *parent, bool has_scopes, int depth)
{
    const size_t outer_length = search->scope->len;
    Dwarf_Die child;
    FOR_EACH_CHILD (child, parent) {
        const char *own_name = dwarf_diename(&child);
        const int tag = dwarf_tag(&child);
        const bool is_out_of_line =
            own_name != NULL && kind_of(tag) != NULL && dwarf_hasattr(&child, DW_AT_specification);
        g_autofree char *full_name = is_out_of_line ? entry_qualified_name(&child) : NULL;
        if (is_asked_for(search, &child, own_name)) {
            g_autofree char *name = g_strconcat(search->scope->str, own_name, NULL);
            add_type(search, &child, full_name != NULL ? full_name : name);
        }
        Dwarf_Attribute link;
        Dwarf_Die unit;
        if (depth < ENTRY_MAX_DEPTH && may_hold_types(tag)) {
            if (own_name != NULL && has_scopes) {
                g_string_append_printf(search->scope,
                                       "%s::", full_name != NULL && outer_length == 0 ? full_name : own_name);
            }
            walk(search, &child, has_scopes, depth + 1);
            g_string_truncate(search->scope, outer_length);
        } else if (tag == DW_TAG_imported_unit && dwarf_formref_die(dwarf_attr(&child, DW_AT_import, &link), &unit) &&
                   depth < ENTRY_MAX_DEPTH && g_hash_table_add(search->imports, unit.addr)) {
            walk(search, &unit, has_scopes, depth + 1);
        }
    }
}

/* A partial unit does not give its language, and is reached through a unit that does. */
static bool walk_unit(Dwarf_Die *unit, Dwarf_Die *function, void *search)
{
    (void)function;
    if (dwarf_tag(unit) != DW_TAG_partial_unit) {
        walk(search, unit, !language_is_c(entry_language(unit)), 0);
    }
    return true;
}

GArray *listing_of_types(struct module_file *file, const char *glob, bool with_members)
{
    static const char *const keywords[] = {"struct", "class", "union", "enum"};
    g_autoptr(GString) scope = g_string_new(NULL);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) imports = g_hash_table_new(NULL, NULL);
    struct search search = {.file = file,
                            .with_members = with_members,
                            .scope = scope,
                            .seen = seen,
                            .imports = imports,
                            .listing = listing_create()};
    glob += strspn(glob, " ");
    for (size_t i = 0; i < G_N_ELEMENTS(keywords) && search.kind == NULL; i++) {
        search.kind = g_str_has_prefix(glob, keywords[i]) && glob[strlen(keywords[i])] == ' ' ? keywords[i] : NULL;
    }
    name_pattern_init(&search.pattern, glob + (search.kind != NULL ? strlen(search.kind) + 1 : 0));
    entries_walk(module_file_dwarf(file), WALK_UNITS, walk_unit, &search);
    name_pattern_deinit(&search.pattern);
    listing_sort(search.listing);
    return search.listing;
}
