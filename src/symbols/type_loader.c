#include "symbols/type_loader.h"

#include "symbols/library_types.h"
#include "symbols/members.h"
#include "symbols/type_parts.h"

/* These are newer than some releases of dwarf.h. */
enum { LANGUAGE_FORTRAN_18 = 0x2d, LANGUAGE_ADA_2005 = 0x2e, LANGUAGE_ADA_2012 = 0x2f };

static const struct type *load(struct type_loader *loader, Dwarf_Die *die, int depth);

void type_loader_deinit(struct type_loader *loader)
{
    id_map_deinit(&loader->loaded, NULL);
}

static uint32_t notation_of(int language)
{
    switch (language) {
    case DW_LANG_Fortran77:
    case DW_LANG_Fortran90:
    case DW_LANG_Fortran95:
    case DW_LANG_Fortran03:
    case DW_LANG_Fortran08:
    case LANGUAGE_FORTRAN_18:
        return NOTATION_ANY_CASE | NOTATION_PARENTHESES | NOTATION_COLUMN_MAJOR;
    case DW_LANG_Ada83:
    case DW_LANG_Ada95:
    case LANGUAGE_ADA_2005:
    case LANGUAGE_ADA_2012:
        return NOTATION_ANY_CASE | NOTATION_PARENTHESES;
    case DW_LANG_Go:
        return NOTATION_GO;
    case DW_LANG_Pascal83:
        return NOTATION_ANY_CASE;
    default:
        return 0;
    }
}

static char *spell(Dwarf_Die *die, int depth)
{
    const int tag = dwarf_tag(die);
    const char *name = dwarf_diename(die);
    const char *keyword = tag == DW_TAG_structure_type     ? "struct "
                          : tag == DW_TAG_union_type       ? "union "
                          : tag == DW_TAG_enumeration_type ? "enum "
                                                           : "";
    if (name != NULL || keyword[0] != '\0') {
        return g_strconcat(name != NULL && !language_is_c(entry_language(die)) && entry_language(die) != -1 ? ""
                                                                                                            : keyword,
                           name != NULL ? name : "{...}", NULL);
    }
    Dwarf_Die target;
    g_autofree char *inner =
        depth < ENTRY_MAX_DEPTH && entry_type(die, &target) ? spell(&target, depth + 1) : g_strdup("void");
    switch (tag) {
    case DW_TAG_pointer_type:
        if (g_str_has_suffix(inner, " ()")) {
            return g_strdup_printf("%.*s(*)()", (int)strlen(inner) - 2, inner);
        }
        return g_strconcat(inner, g_str_has_suffix(inner, "*") ? "*" : " *", NULL);
    case DW_TAG_reference_type:
        return g_strconcat(inner, " &", NULL);
    case DW_TAG_rvalue_reference_type:
        return g_strconcat(inner, " &&", NULL);
    case DW_TAG_subroutine_type:
        return g_strconcat(inner, " ()", NULL);
    case DW_TAG_array_type:
        return g_strconcat(inner, "[]", NULL);
    default:
        return g_steal_pointer(&inner);
    }
}

const struct type *type_load_part(struct type_loader *loader, Dwarf_Die *owner, int depth)
{
    Dwarf_Die target;
    return entry_type(owner, &target) ? load(loader, &target, depth + 1) : NULL;
}

/* Floats of 16 bytes are x87's or IEEE's, and only their names tell which. */
static bool is_known_float(const char *name, uint32_t size)
{
    static const char *const x87_names[] = {"long double", "64x", "80", "10", "long_long_float"};
    bool known = size <= sizeof(double) || strcmp(name, "complex") == 0; /* clang has this one name for all */
    for (size_t i = 0; i < G_N_ELEMENTS(x87_names); i++) {
        known |= strstr(name, x87_names[i]) != NULL;
    }
    return known && size >= sizeof(float);
}

static void describe_complex(struct type_loader *loader, struct type *type)
{
    const struct type *part = type_loader_float(loader, type->size / 2);
    struct type_member *members = ARENA_NEW(loader->table.arena, struct type_member, 2);
    members[0] = (struct type_member){.name = "re", .type = part};
    members[1] = (struct type_member){.name = "im", .type = part, .offset = part->size};
    type->kind = TYPE_STRUCT;
    type->count = 2;
    type->members = members;
}

static void describe_base(struct type_loader *loader, Dwarf_Die *die, struct type *type)
{
    uint64_t encoding = 0;
    uint64_t byte_order = DW_END_default;
    entry_number(die, DW_AT_encoding, &encoding);
    if (entry_number(die, DW_AT_endianity, &byte_order) && byte_order == DW_END_big) {
        return;
    }
    type->is_signed = encoding == DW_ATE_signed || encoding == DW_ATE_signed_char;
    const bool is_char = g_ascii_strcasecmp(type->name, "char") == 0 || strcmp(type->name, "character") == 0;
    if (is_char && type->size == 1) {
        type->kind = TYPE_CHAR;
    } else if (type->is_signed) {
        type->kind = TYPE_SIGNED;
    } else if (encoding == DW_ATE_unsigned || encoding == DW_ATE_unsigned_char || encoding == DW_ATE_UTF) {
        type->kind = TYPE_UNSIGNED;
        type->role =
            type->size == sizeof(gunichar) && (is_char || encoding == DW_ATE_UTF) ? ROLE_CODE_POINT : ROLE_NONE;
    } else if (encoding == DW_ATE_boolean) {
        type->kind = TYPE_BOOL;
    } else if (encoding == DW_ATE_float && is_known_float(type->name, type->size)) {
        type->kind = TYPE_FLOAT;
    } else if (encoding == DW_ATE_complex_float && is_known_float(type->name, type->size / 2)) {
        describe_complex(loader, type);
    }
}

/* A typedef, or a range such as Ada's and Pascal's, which may take fewer bytes than its base. */
static void describe_alias(struct type_loader *loader, Dwarf_Die *die, struct type *type, int depth)
{
    const struct type *named = type_load_part(loader, die, depth);
    if (named == NULL) {
        return;
    }
    const char *name = type->name;
    const uint32_t size = type->size != 0 ? type->size : named->size;
    *type = dwarf_hasattr(die, DW_AT_GNU_bias) ? (struct type){0} : *named;
    type->name = name;
    type->size = size;
}

static void describe_enum(struct type_loader *loader, Dwarf_Die *die, struct type *type, int depth)
{
    const struct type *underlying = type_load_part(loader, die, depth);
    GArray *enumerators = g_array_new(FALSE, FALSE, sizeof(struct type_enumerator));
    Dwarf_Die child;
    FOR_EACH_CHILD (child, die) {
        struct type_enumerator enumerator = {.name = arena_string(loader->table.arena, dwarf_diename(&child))};
        if (enumerator.name != NULL && entry_number(&child, DW_AT_const_value, &enumerator.value)) {
            g_array_append_val(enumerators, enumerator);
        }
    }
    type->kind = TYPE_ENUM;
    type->is_signed = underlying == NULL || underlying->is_signed;
    type->count = enumerators->len;
    type->enumerators = arena_adopt(loader->table.arena, g_array_free(enumerators, FALSE));
}

static const struct type *load_atomic(struct type_loader *loader, Dwarf_Die *die, int depth)
{
    const struct type *plain = type_load_part(loader, die, depth);
    if (plain == NULL) {
        return NULL;
    }
    struct type type = *plain;
    type.is_atomic = true;
    return type_table_add(&loader->table, &type);
}

/* Returns an existing type that the entry stands for, or fills in `type` and returns NULL. */
static const struct type *describe(struct type_loader *loader, Dwarf_Die *die, struct type *type, int depth)
{
    Dwarf_Die definition;
    switch (dwarf_tag(die)) {
    case DW_TAG_base_type:
        describe_base(loader, die, type);
        return NULL;
    case DW_TAG_pointer_type:
    case DW_TAG_reference_type:
    case DW_TAG_rvalue_reference_type:
        type->kind = TYPE_POINTER;
        type->size = sizeof(uint64_t);
        type->role = dwarf_tag(die) != DW_TAG_pointer_type ? ROLE_REFERENCE : ROLE_NONE;
        return NULL;
    case DW_TAG_subroutine_type:
        /* Go's function values point to a closure. */
        type->kind = type->notation & NOTATION_GO ? TYPE_POINTER : TYPE_OPAQUE;
        return NULL;
    case DW_TAG_enumeration_type:
        describe_enum(loader, die, type, depth);
        return NULL;
    case DW_TAG_structure_type:
    case DW_TAG_class_type:
    case DW_TAG_union_type:
        if (!dwarf_hasattr(die, DW_AT_declaration)) {
            type_describe_members(loader, die, type, depth);
            library_type_describe(loader, die, type);
            return NULL;
        }
        type_resolve(loader->file, die, &definition);
        if (!dwarf_hasattr(&definition, DW_AT_declaration)) {
            return load(loader, &definition, depth + 1);
        }
        library_type_define(loader, die, type);
        return NULL;
    case DW_TAG_array_type:
        return type_describe_array(loader, die, type, depth);
    case DW_TAG_string_type:
        type_describe_string(loader, die, type);
        return NULL;
    case DW_TAG_typedef:
    case DW_TAG_subrange_type:
        describe_alias(loader, die, type, depth);
        return NULL;
    case DW_TAG_const_type:
    case DW_TAG_volatile_type:
    case DW_TAG_restrict_type:
    case DW_TAG_immutable_type:
        return type_load_part(loader, die, depth);
    case DW_TAG_atomic_type:
        return load_atomic(loader, die, depth);
    default:
        return NULL;
    }
}

static const struct type *load(struct type_loader *loader, Dwarf_Die *die, int depth)
{
    const struct type *loaded = id_map_get(&loader->loaded, (uintptr_t)die->addr);
    if (loaded != NULL) {
        return loaded;
    }
    uint64_t size = 0;
    entry_number(die, DW_AT_byte_size, &size);
    struct type type = {.name = arena_adopt(loader->table.arena, spell(die, 0)),
                        .size = (uint32_t)MIN(size, UINT32_MAX),
                        .notation = notation_of(entry_language(die))};
    loaded = depth < 2 * ENTRY_MAX_DEPTH ? describe(loader, die, &type, depth) : NULL;
    if (loaded == NULL) {
        loaded = type_table_add(&loader->table, &type);
    }
    id_map_put(&loader->loaded, (uintptr_t)die->addr, (void *)loaded);
    return loaded;
}

const struct type *type_loader_load(struct type_loader *loader, struct module_file *file, Dwarf_Die *type)
{
    loader->file = file;
    return load(loader, type, 0);
}

static const struct type *add_named(struct type_loader *loader, const char *name, struct type type)
{
    type.name = name;
    return type_table_add(&loader->table, &type);
}

const struct type *type_loader_float(struct type_loader *loader, uint32_t size)
{
    const char *name = size == sizeof(float) ? "float" : size == sizeof(double) ? "double" : "long double";
    return add_named(loader, name, (struct type){.kind = TYPE_FLOAT, .size = size});
}

const struct type *type_loader_load_passed(struct type_loader *loader, struct module_file *file,
                                           const struct placed_value *value)
{
    Dwarf_Die die = value->type;
    const uint32_t size = (uint32_t)MIN(value->size, UINT32_MAX);
    if (die.cu == NULL) {
        return add_named(loader, "?", (struct type){0});
    }
    if (value->by_reference) {
        g_autofree char *name = spell(&die, 0);
        return add_named(loader, arena_printf(loader->table.arena, "%s &", name),
                         (struct type){.kind = TYPE_POINTER, .size = size});
    }
    const struct type *type = type_loader_load(loader, file, &die);
    uint64_t encoding = 0;
    if (entry_peel(&die, &die) && entry_number(&die, DW_AT_encoding, &encoding) && encoding == DW_ATE_complex_float &&
        is_known_float(type->name, size / 2)) {
        return add_named(
            loader, type->name,
            (struct type){.kind = TYPE_ARRAY, .size = size, .element = type_loader_float(loader, size / 2)});
    }
    return type->size == size ? type : add_named(loader, type->name, (struct type){.size = size});
}
