#include "symbols/place_walker.h"

#include "symbols/elf_file.h"

#include <string.h>

#define MAX_WRAPPERS 24

static struct variable *find_exactly(struct variable_index *index, const char *name)
{
    struct name_pattern pattern;
    name_pattern_init(&pattern, name);
    pattern.rooted = true;
    g_autoptr(GPtrArray) found = variables_find(index, &pattern, NULL);
    name_pattern_deinit(&pattern);
    return found->len > 0 ? g_ptr_array_steal_index(found, 0) : NULL;
}

static bool enter_static_member(struct walker *walker, Dwarf_Die *member, GError **error)
{
    g_autofree char *name = entry_qualified_name(member);
    struct variable *variable = find_exactly(walker->index, name);
    if (variable == NULL) {
        return fail_with(error,
                         "the static member %s has no storage in this module; if it is not a constant, name it "
                         "directly",
                         name);
    }
    walker_enter_variable(walker, variable);
    walker->place->in_static_member = true;
    variable_free(variable);
    return true;
}

/* A class's vtable starts with the offsets of its virtual bases, then a zero, its type information, and the slot that
 * objects point to. Behind a pointer the object may be of a derived class, with other offsets. */
static bool add_virtual_base(struct walker *walker, Dwarf_Die *class, const struct member *member, GError **error)
{
    g_autofree char *class_name = entry_qualified_name(class);
    g_autofree char *table_name = g_strconcat("vtable for ", class_name, NULL);
    size_t count = 0;
    const struct module_symbol *symbols = module_file_symbols(walker->file, &count);
    for (size_t i = 0; i < count && walker->place->hop_count == 0 && member->virtual_pointer == 0; i++) {
        g_autofree char *name = g_str_has_prefix(symbols[i].name, "_ZTV") ? name_of_variable(symbols[i].name) : NULL;
        size_t size = 0;
        const uint8_t *table = g_strcmp0(name, table_name) != 0
                                   ? NULL
                                   : elf_file_bytes_at(module_file_elf(walker->file), symbols[i].address, &size);
        static const uint64_t zero = 0;
        for (uint64_t at = 0; table != NULL && at + 2 * sizeof zero <= size; at += sizeof zero) {
            const uint64_t target = at + 2 * sizeof zero;
            if (memcmp(table + at, &zero, sizeof zero) != 0) {
                continue;
            }
            if (member->virtual_slot > target || member->virtual_slot <= 2 * sizeof zero) {
                break;
            }
            uint64_t offset = 0;
            memcpy(&offset, table + target - member->virtual_slot, sizeof offset);
            walker->place->address += offset;
            return true;
        }
    }
    return fail_with(
        error,
        "that member is in a virtual base, whose offset is not known before the program runs; watch the whole object");
}

static bool variant_tag(Dwarf_Die *variant, uint64_t size, uint64_t *tag)
{
    const bool found = dwarf_tag(variant) == DW_TAG_variant && entry_number(variant, DW_AT_discr_value, tag);
    *tag &= UINT64_MAX >> (64 - 8 * size);
    return found;
}

/* While a Rust enum holds another variant, this one's pointers are rubbish. A variant without a tag of its own is held
 * whenever the tag is outside the range of the others'. */
static void note_variant(struct walker *walker, struct member member)
{
    Dwarf_Attribute attribute;
    Dwarf_Die tag_entry;
    Dwarf_Die tag_type;
    uint64_t offset = 0;
    if (entry_language(&member.variant) != DW_LANG_Rust ||
        dwarf_formref_die(dwarf_attr(&member.variant_part, DW_AT_discr, &attribute), &tag_entry) == NULL ||
        !entry_member_offset(&tag_entry, &offset) || !entry_type(&tag_entry, &tag_type)) {
        return;
    }
    const uint64_t size = type_size(walker->file, &tag_type, 0);
    if (size - 1 >= sizeof(uint64_t)) {
        return;
    }
    struct extent_condition condition = {.least = UINT64_MAX, .word = {.size = (uint16_t)size, .is_unsigned = true}};
    uint64_t tag = 0;
    condition.is_negated = !variant_tag(&member.variant, size, &tag);
    Dwarf_Die variant;
    FOR_EACH_CHILD (variant, &member.variant_part) {
        if ((condition.is_negated || variant.addr == member.variant.addr) && variant_tag(&variant, size, &tag)) {
            condition.least = MIN(condition.least, tag);
            condition.most = MAX(condition.most, tag);
        }
    }
    walker->condition = condition;
    walker->condition_position = *walker_position(walker) + member.variant_position / 8 + offset;
}

void walker_enter_member(struct walker *walker, const struct member *member)
{
    struct place *place = walker->place;
    Dwarf_Die entry = member->entry;
    if (member->variant.cu != NULL) {
        note_variant(walker, *member);
    }
    *walker_position(walker) += member->bit_position / 8;
    place->whole_block = false;
    place->bit_offset = member->bit_size == 0 ? 0 : (uint16_t)(member->bit_position % 8);
    place->bit_size = (uint16_t)member->bit_size;
    if (entry.cu != NULL) {
        entry_type(&entry, &place->type);
    }
}

bool type_is_followed_implicitly(Dwarf_Die *resolved)
{
    const int language = entry_language(resolved);
    return dwarf_tag(resolved) == DW_TAG_pointer_type &&
           (language == DW_LANG_Rust || language == DW_LANG_Go || entry_uses_parentheses(resolved));
}

static bool enter_own_member(struct walker *walker, Dwarf_Die *type, const char *name, GError **error)
{
    struct member member;
    if (!member_find(walker->file, type, name, &member, error)) {
        return false;
    }
    if (member.is_static) {
        return enter_static_member(walker, &member.entry, error);
    }
    if (member.virtual_slot != 0 && !add_virtual_base(walker, type, &member, error)) {
        return false;
    }
    walker_enter_member(walker, &member);
    return true;
}

static bool enter_named(struct walker *walker, const char *name, int depth, GError **error);

/* The members of what a Cell or a Mutex holds come before the wrapper's own, which are private. */
static bool enter_wrapped(struct walker *walker, Dwarf_Die *type, const struct container *container, const char *name,
                          int depth, GError **error)
{
    const struct walker before = *walker;
    const struct place place_before = *walker->place;
    g_autoptr(GError) failure = NULL;
    walker_enter_member(walker, &container->inner);
    if (enter_named(walker, name, depth + 1, &failure)) {
        return true;
    }
    *walker = before;
    *walker->place = place_before;
    return enter_own_member(walker, type, name, NULL) || fail_with(error, "%s", failure->message);
}

static bool enter_named(struct walker *walker, const char *name, int depth, GError **error)
{
    Dwarf_Die type;
    if (!walker_current_type(walker, &type, error)) {
        return false;
    }
    if (type_is_followed_implicitly(&type) && depth < MAX_WRAPPERS) {
        return walker_follow(walker, &type, error) && enter_named(walker, name, depth + 1, error);
    }
    if (dwarf_tag(&type) == DW_TAG_pointer_type) {
        return walker_wrong_type(walker, "is a pointer; use -> for the members of what it points to", error);
    }
    if (type_is_array(&type)) {
        return walker_wrong_type(walker,
                                 entry_uses_parentheses(&type)
                                     ? "is an array; choose an element first, as in (1), or each of them with (*)"
                                     : "is an array; choose an element first, as in [0], or each of them with [*]",
                                 error);
    }
    if (!type_has_members(&type)) {
        return walker_wrong_type(walker, "has no members", error);
    }
    struct container container;
    const enum container_kind kind = container_describe(walker->file, &type, &container);
    if (entry_language(&type) == DW_LANG_Rust && (kind == CONTAINER_WRAPPER || kind == CONTAINER_HEADER) &&
        depth < MAX_WRAPPERS) {
        return enter_wrapped(walker, &type, &container, name, depth, error);
    }
    const bool is_usual = kind == CONTAINER_NONE || kind == CONTAINER_OPAQUE;
    if (enter_own_member(walker, &type, name, is_usual ? error : NULL)) {
        return true;
    }
    const bool has_elements = kind == CONTAINER_SEQUENCE || kind == CONTAINER_ARRAY;
    /* `vec.at(2)` is `vec[2]`. */
    if (has_elements && strcmp(name, "at") == 0 && walker->step != walker->end && walker->step->in_parentheses) {
        walker->argument_of_at = walker->step;
        return true;
    }
    static const char *const printed_parts[] = {"size", "length", "len", "capacity", "data", "ptr", NULL};
    if (kind == CONTAINER_SEQUENCE && g_strv_contains(printed_parts, name)) {
        return fail_with(
            error,
            "%s does not store a member '%s'; watch all of it, and choose that part with `ichnaea log --field %s`",
            walker_subject(walker), name, name);
    }
    return !is_usual && fail_with(error, "%s has no member '%s'; %s", walker_subject(walker), name,
                                  has_elements ? "choose an element first, as in [0], or each of them with [*]"
                                               : "use -> for the members of what it holds");
}

bool walker_take_member(struct walker *walker, GError **error)
{
    const char *name = walker->step++->member;
    if (walker->is_address || walker->stars > 0) {
        return fail_with(error, "that is a pointer; use -> for the members of what it points to");
    }
    if (walker->place->rank > 0) {
        return fail_with(error, "that is an array; choose an element first, as in [0], or each of them with [*]");
    }
    /* gcc's name for the pointer to the vtable has a dot in it. */
    const bool is_split =
        strcmp(name_last_part(name), "_vptr") == 0 && walker->step != walker->end && walker->step->kind == STEP_MEMBER;
    g_autofree char *joined = is_split ? g_strconcat(name, ".", walker->step++->member, NULL) : NULL;
    if (!enter_named(walker, is_split ? joined : name, 0, error)) {
        return false;
    }
    walker->name = name;
    return true;
}
