#include "base/compare.h"
#include "symbols/type_parts.h"

struct member_reader {
    struct type_loader *loader;
    uint32_t size; /* of the struct */
    int depth;
};

static GArray *read_members(const struct member_reader *reader, Dwarf_Die *parent);

static const struct type *add_undecoded(const struct member_reader *reader, const char *name, uint32_t size)
{
    return type_table_add(&reader->loader->table, &(struct type){.name = name, .size = size, .role = ROLE_UNDECODED});
}

/* False for a member without a fixed place, such as a virtual base, and for a bitfield that is too wide to show. */
static bool place_member(Dwarf_Die *die, struct type_member *member)
{
    uint64_t offset = 0;
    uint64_t first_bit = 0;
    uint64_t bit_size = 0;
    if (!entry_member_offset(die, &offset) ||
        (dwarf_hasattr(die, DW_AT_data_bit_offset) && !entry_number(die, DW_AT_data_bit_offset, &first_bit))) {
        return false;
    }
    entry_number(die, DW_AT_bit_size, &bit_size);
    uint64_t from_top = 0;
    if (!dwarf_hasattr(die, DW_AT_data_bit_offset) && entry_number(die, DW_AT_bit_offset, &from_top)) {
        uint64_t storage = member->type->size;
        entry_number(die, DW_AT_byte_size, &storage);
        first_bit = 8 * storage - from_top - bit_size;
    }
    first_bit += 8 * offset;
    const bool is_whole = first_bit % 8 == 0 && bit_size == 8 * (uint64_t)member->type->size;
    member->offset = (uint32_t)(first_bit / 8);
    member->bit_offset = first_bit % 8;
    member->bit_size = is_whole && !type_is_integer(member->type) ? 0 : (uint16_t)bit_size;
    return first_bit / 8 <= UINT32_MAX && (bit_size <= 64 || member->bit_size == 0);
}

static bool read_member(const struct member_reader *reader, Dwarf_Die *die, struct type_member *member)
{
    const char *name = dwarf_diename(die);
    /* rustc calls a tuple's fields __0, __1 and so on. */
    if (name != NULL && g_str_has_prefix(name, "__") && g_ascii_isdigit(name[2]) &&
        entry_language(die) == DW_LANG_Rust) {
        name += 2;
    }
    *member = (struct type_member){.name = arena_string(reader->loader->table.arena, name),
                                   .type = type_load_part(reader->loader, die, reader->depth)};
    if (member->type == NULL || !place_member(die, member)) {
        return false;
    }
    if (member->bit_size != 0 && member->type->kind >= TYPE_ARRAY) {
        member->type = add_undecoded(reader, member->type->name, member->type->size);
    }
    return true;
}

int type_compare_members(const void *left, const void *right)
{
    return compare_numbers(((const struct type_member *)left)->offset, ((const struct type_member *)right)->offset);
}

static void adopt_members(const struct member_reader *reader, GArray *members, struct type *type)
{
    type->count = members->len;
    type->members = arena_adopt(reader->loader->table.arena, g_array_free(members, FALSE));
}

/* False if the variant has a list of tags, or one that is too large to keep. */
static bool read_tag(Dwarf_Die *variant, struct type_member *member)
{
    Dwarf_Attribute attribute;
    Dwarf_Block block;
    member->is_default = dwarf_attr(variant, DW_AT_discr_value, &attribute) == NULL;
    if (member->is_default) {
        return !dwarf_hasattr(variant, DW_AT_discr_list);
    }
    if (dwarf_formblock(&attribute, &block) != 0) {
        return dwarf_formudata(&attribute, &member->tag) == 0;
    }
    unsigned __int128 tag = 0;
    memcpy(&tag, block.data, MIN(block.length, sizeof tag));
    member->tag = (uint64_t)tag;
    return tag == member->tag;
}

/* A Rust variant is one member that spans the enum. Ada lists a variant's fields, which get a struct of their own. */
static bool read_variant(const struct member_reader *reader, Dwarf_Die *die, struct type_member *variant)
{
    GArray *fields = read_members(reader, die);
    if (fields->len == 1 && entry_language(die) == DW_LANG_Rust) {
        *variant = g_array_index(fields, struct type_member, 0);
        g_array_unref(fields);
    } else {
        struct type holder = {.kind = TYPE_STRUCT, .name = "{...}", .size = reader->size};
        adopt_members(reader, fields, &holder);
        *variant = (struct type_member){.type = type_table_add(&reader->loader->table, &holder)};
    }
    return read_tag(die, variant);
}

static bool locate_tag(const struct member_reader *reader, Dwarf_Die *part, struct type *variants)
{
    Dwarf_Attribute attribute;
    Dwarf_Die die;
    struct type_member tag;
    if (dwarf_formref_die(dwarf_attr(part, DW_AT_discr, &attribute), &die) == NULL) {
        return variants->count == 1 && variants->members[0].is_default;
    }
    if (!read_member(reader, &die, &tag) || tag.bit_size != 0 || tag.offset > INT32_MAX ||
        tag.type->kind == TYPE_OPAQUE || (uint64_t)tag.offset + tag.type->size > reader->size) {
        return false;
    }
    variants->tag_offset = (int32_t)tag.offset;
    variants->tag_size = tag.type->size;
    return tag.type->size <= sizeof(__int128);
}

/* The variants as a union that spans the struct, or NULL if it cannot be told which of them is present. */
static const struct type *read_variant_part(const struct member_reader *reader, Dwarf_Die *part)
{
    GArray *variants = g_array_new(FALSE, FALSE, sizeof(struct type_member));
    bool known = true;
    Dwarf_Die child;
    FOR_EACH_CHILD (child, part) {
        struct type_member variant;
        if (dwarf_tag(&child) == DW_TAG_variant) {
            known &= read_variant(reader, &child, &variant);
            g_array_append_val(variants, variant);
        }
    }
    struct type type = {.kind = TYPE_UNION, .name = "{...}", .size = reader->size, .role = ROLE_VARIANTS};
    adopt_members(reader, variants, &type);
    return known && locate_tag(reader, part, &type) ? type_table_add(&reader->loader->table, &type) : NULL;
}

/* A descriptor has no size in the debug info, so it takes the bytes up to the next member. */
static void size_undecoded(const struct member_reader *reader, GArray *members)
{
    for (guint i = 0; i < members->len; i++) {
        struct type_member *member = &g_array_index(members, struct type_member, i);
        const uint32_t end = i + 1 < members->len ? member[1].offset : reader->size;
        if (member->type->role == ROLE_UNDECODED && member->type->size == 0 && end > member->offset) {
            member->type = add_undecoded(reader, member->type->name, end - member->offset);
        }
    }
}

static GArray *read_members(const struct member_reader *reader, Dwarf_Die *parent)
{
    const struct member_reader nested = {reader->loader, reader->size, reader->depth + 1};
    GArray *members = g_array_new(FALSE, FALSE, sizeof(struct type_member));
    struct type_member variants = {0};
    Dwarf_Die child;
    FOR_EACH_CHILD (child, parent) {
        struct type_member member;
        if (entry_is_part(&child) && read_member(reader, &child, &member)) {
            g_array_append_val(members, member);
        } else if (dwarf_tag(&child) == DW_TAG_variant_part && nested.depth < 2 * ENTRY_MAX_DEPTH) {
            variants.type = read_variant_part(&nested, &child);
        }
    }
    g_array_sort(members, type_compare_members);
    size_undecoded(reader, members);
    if (variants.type != NULL) {
        g_array_append_val(members, variants);
    }
    return members;
}

void type_describe_members(struct type_loader *loader, Dwarf_Die *die, struct type *type, int depth)
{
    const struct member_reader reader = {loader, type->size, depth};
    adopt_members(&reader, read_members(&reader, die), type);
    type->kind = dwarf_tag(die) == DW_TAG_union_type ? TYPE_UNION : TYPE_STRUCT;
    if (type->size == 0 && dwarf_hasattr(die, DW_AT_byte_size) && !entry_number(die, DW_AT_byte_size, &(uint64_t){0})) {
        *type = (struct type){.name = type->name, .role = ROLE_UNDECODED, .notation = type->notation};
    } else if (type->count == 1 && type->members[0].name == NULL && type->members[0].type->role == ROLE_VARIANTS) {
        const char *name = type->name;
        *type = *type->members[0].type;
        type->name = name;
    }
}
