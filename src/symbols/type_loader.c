#include "symbols/type_loader.h"

#include "symbols/entries.h"
#include "symbols/members.h"

static const struct type *load(struct type_loader *loader, Dwarf_Die *die, int depth);

void type_loader_deinit(struct type_loader *loader)
{
    id_map_deinit(&loader->loaded, NULL);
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
        return g_strconcat(name != NULL && entry_is_cplusplus(die) ? "" : keyword, name != NULL ? name : "{...}", NULL);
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
    case DW_TAG_rvalue_reference_type:
        return g_strconcat(inner, " &", NULL);
    case DW_TAG_subroutine_type:
        return g_strconcat(inner, " ()", NULL);
    case DW_TAG_array_type:
        return g_strconcat(inner, "[]", NULL);
    default:
        return g_steal_pointer(&inner);
    }
}

static const struct type *load_type_of(struct type_loader *loader, Dwarf_Die *owner, int depth)
{
    Dwarf_Die target;
    return entry_type(owner, &target) ? load(loader, &target, depth + 1) : NULL;
}

static void describe_base(Dwarf_Die *die, struct type *type)
{
    uint64_t encoding = 0;
    entry_number(die, DW_AT_encoding, &encoding);
    type->is_signed = encoding == DW_ATE_signed || encoding == DW_ATE_signed_char;
    if (strcmp(type->name, "char") == 0) {
        type->kind = TYPE_CHAR;
    } else if (type->is_signed) {
        type->kind = TYPE_SIGNED;
    } else if (encoding == DW_ATE_unsigned || encoding == DW_ATE_unsigned_char || encoding == DW_ATE_UTF) {
        type->kind = TYPE_UNSIGNED;
    } else if (encoding == DW_ATE_boolean) {
        type->kind = TYPE_BOOL;
    } else if (encoding == DW_ATE_float && strstr(type->name, "128") == NULL) {
        type->kind = TYPE_FLOAT;
    }
}

static void describe_enum(struct type_loader *loader, Dwarf_Die *die, struct type *type, int depth)
{
    const struct type *underlying = load_type_of(loader, die, depth);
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

/* False for a virtual base, which has no fixed place, and for a bitfield that is too wide to show. */
static bool place_member(Dwarf_Die *die, struct type_member *member)
{
    uint64_t offset = 0;
    uint64_t first_bit = 0;
    uint64_t bit_size = 0;
    if (!entry_member_offset(die, &offset)) {
        return false;
    }
    entry_number(die, DW_AT_bit_size, &bit_size);
    uint64_t from_top = 0;
    if (!entry_number(die, DW_AT_data_bit_offset, &first_bit) && entry_number(die, DW_AT_bit_offset, &from_top)) {
        uint64_t storage = member->type->size;
        entry_number(die, DW_AT_byte_size, &storage);
        first_bit = 8 * storage - from_top - bit_size;
    }
    first_bit += 8 * offset;
    member->offset = (uint32_t)(first_bit / 8);
    member->bit_offset = first_bit % 8;
    member->bit_size = (uint16_t)bit_size;
    return first_bit / 8 <= UINT32_MAX && bit_size <= 64;
}

static int compare_members(const void *left, const void *right)
{
    const uint32_t a = ((const struct type_member *)left)->offset;
    const uint32_t b = ((const struct type_member *)right)->offset;
    return (a > b) - (a < b);
}

static void describe_members(struct type_loader *loader, Dwarf_Die *die, struct type *type, int depth)
{
    GArray *members = g_array_new(FALSE, FALSE, sizeof(struct type_member));
    Dwarf_Die child;
    FOR_EACH_CHILD (child, die) {
        if (!entry_is_part(&child)) {
            continue;
        }
        struct type_member member = {.name = arena_string(loader->table.arena, dwarf_diename(&child)),
                                     .type = load_type_of(loader, &child, depth)};
        if (member.type != NULL && place_member(&child, &member)) {
            g_array_append_val(members, member);
        }
    }
    g_array_sort(members, compare_members);
    type->kind = dwarf_tag(die) == DW_TAG_union_type ? TYPE_UNION : TYPE_STRUCT;
    type->count = members->len;
    type->members = arena_adopt(loader->table.arena, g_array_free(members, FALSE));
}

const struct type *type_loader_array(struct type_loader *loader, const struct type *element, uint64_t count)
{
    const int stem = (int)strcspn(element->name, "[");
    const bool fits = count <= UINT32_MAX && count * element->size <= UINT32_MAX;
    const char *name = arena_printf(loader->table.arena, "%.*s[%.0" G_GUINT64_FORMAT "]%s", stem, element->name, count,
                                    element->name + stem);
    return type_table_add(&loader->table, &(struct type){.kind = TYPE_ARRAY,
                                                         .name = name,
                                                         .size = fits ? (uint32_t)(count * element->size) : 0,
                                                         .element = element});
}

static const struct type *load_array(struct type_loader *loader, Dwarf_Die *die, int depth)
{
    uint64_t counts[TYPE_MAX_DEPTH];
    size_t rank = 0;
    Dwarf_Die child;
    FOR_EACH_CHILD (child, die) {
        uint64_t count = 0;
        if (!entry_number(&child, DW_AT_count, &count) && entry_number(&child, DW_AT_upper_bound, &count)) {
            count++;
        }
        if (dwarf_tag(&child) == DW_TAG_subrange_type && rank < TYPE_MAX_DEPTH) {
            counts[rank++] = count;
        }
    }
    const struct type *type = load_type_of(loader, die, depth);
    while (type != NULL && rank > 0) {
        type = type_loader_array(loader, type, counts[--rank]);
    }
    return type;
}

/* Returns an existing type that the entry stands for, or fills in `type` and returns NULL. */
static const struct type *describe(struct type_loader *loader, Dwarf_Die *die, struct type *type, int depth)
{
    Dwarf_Die definition;
    const struct type *named = NULL;
    switch (dwarf_tag(die)) {
    case DW_TAG_base_type:
        describe_base(die, type);
        return NULL;
    case DW_TAG_pointer_type:
    case DW_TAG_reference_type:
    case DW_TAG_rvalue_reference_type:
        type->kind = TYPE_POINTER;
        type->size = sizeof(uint64_t);
        return NULL;
    case DW_TAG_enumeration_type:
        describe_enum(loader, die, type, depth);
        return NULL;
    case DW_TAG_structure_type:
    case DW_TAG_class_type:
    case DW_TAG_union_type:
        if (!dwarf_hasattr(die, DW_AT_declaration)) {
            describe_members(loader, die, type, depth);
            return NULL;
        }
        type_resolve(loader->file, die, &definition);
        return dwarf_hasattr(&definition, DW_AT_declaration) ? NULL : load(loader, &definition, depth + 1);
    case DW_TAG_array_type:
        return load_array(loader, die, depth);
    case DW_TAG_typedef:
        named = load_type_of(loader, die, depth);
        if (named != NULL) {
            const char *name = type->name;
            *type = *named;
            type->name = name;
        }
        return NULL;
    case DW_TAG_const_type:
    case DW_TAG_volatile_type:
    case DW_TAG_restrict_type:
    case DW_TAG_atomic_type:
        return load_type_of(loader, die, depth);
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
                        .size = (uint32_t)MIN(size, UINT32_MAX)};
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
        size >= 2 * sizeof(float) && strstr(type->name, "128") == NULL) {
        return add_named(
            loader, type->name,
            (struct type){.kind = TYPE_ARRAY, .size = size, .element = type_loader_float(loader, size / 2)});
    }
    return type->size == size ? type : add_named(loader, type->name, (struct type){.size = size});
}
