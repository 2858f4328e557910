#include "symbols/place_walker.h"

#include "symbols/debug_server.h"
#include "symbols/type_name.h"
#include "symbols/type_search.h"

#include <string.h>

struct base_type_search {
    const struct type *builtin;
    Dwarf_Die found;
};

static bool has_encoding(const struct type *builtin, uint64_t encoding)
{
    switch (builtin->kind) {
    case TYPE_CHAR:
    case TYPE_SIGNED:
        return encoding == DW_ATE_signed || encoding == DW_ATE_signed_char;
    case TYPE_UNSIGNED:
        return encoding == DW_ATE_unsigned || encoding == DW_ATE_unsigned_char;
    default:
        return encoding == (builtin->kind == TYPE_BOOL ? DW_ATE_boolean : DW_ATE_float);
    }
}

/* Compilers spell `unsigned long` in their own ways, so the entry is known by what it holds. */
static bool skip_other_types(Dwarf_Die *entry, G_GNUC_UNUSED Dwarf_Die *function, void *context)
{
    struct base_type_search *search = context;
    const char *name = dwarf_tag(entry) == DW_TAG_base_type ? dwarf_diename(entry) : NULL;
    uint64_t encoding = 0;
    uint64_t size = 0;
    if (name == NULL || !entry_number(entry, DW_AT_encoding, &encoding) || !has_encoding(search->builtin, encoding) ||
        !entry_number(entry, DW_AT_byte_size, &size) || size != search->builtin->size ||
        (strcmp(name, "char") == 0) != (search->builtin->kind == TYPE_CHAR) || strstr(name, "128") != NULL ||
        strcmp(name, "wchar_t") == 0) {
        return true;
    }
    search->found = *entry;
    return false;
}

bool walker_set_builtin(struct walker *walker, const char *name)
{
    struct arena arena = {0};
    g_autoptr(GPtrArray) types = g_ptr_array_new();
    struct type_loader loader = {.table = {&arena, types}};
    struct base_type_search search = {.builtin = type_name_resolve(&loader, NULL, &(struct type_query){.name = name})};
    if (search.builtin != NULL) {
        entries_walk(module_file_dwarf(walker->file), WALK_OUTER, skip_other_types, &search);
        walker->place->type = search.found;
        walker->builtin_size = search.found.cu == NULL ? search.builtin->size : 0;
        g_strlcpy(walker->place->type_name, search.found.cu == NULL ? name : "", sizeof walker->place->type_name);
    }
    type_loader_deinit(&loader);
    arena_deinit(&arena);
    return search.builtin != NULL;
}

bool walker_take_address(struct walker *walker, GError **error)
{
    struct place *place = walker->place;
    Dwarf_Die type;
    walker->step++;
    if (walker->is_address || place->bit_size != 0) {
        return fail_with(error, "%s has no address", walker->is_address ? "a value" : "a bitfield");
    }
    if (place->type.cu != NULL && walker->stars == 0 && !walker_current_type(walker, &type, error)) {
        return false;
    }
    walker->is_address = true;
    return true;
}

static bool is_address_sized_integer(struct module_file *file, Dwarf_Die *type)
{
    uint64_t encoding = 0;
    return entry_number(type, DW_AT_encoding, &encoding) &&
           (encoding == DW_ATE_signed || encoding == DW_ATE_unsigned) && type_size(file, type, 0) == sizeof(void *);
}

/* Makes the place what the operand of a cast points to. An array stands for its address. */
static bool enter_operand(struct walker *walker, GError **error)
{
    Dwarf_Die type;
    struct container container;
    if (walker->is_address || walker->place->rank > 0) {
        return true;
    }
    if (walker->stars > 0 || walker->builtin_size == sizeof(void *)) {
        walker->place->type = walker->stars == 1 ? walker->place->type : (Dwarf_Die){0};
        return walker_add_hop(walker, error);
    }
    if (!walker_current_type(walker, &type, error)) {
        return false;
    }
    if (container_describe(walker->file, &type, &container) == CONTAINER_WRAPPER && container.owns_target) {
        walker_enter_member(walker, &container.inner);
        if (!walker_current_type(walker, &type, error)) {
            return false;
        }
    }
    if (dwarf_tag(&type) == DW_TAG_pointer_type) {
        if (!entry_type(&type, &walker->place->type)) {
            walker->place->type = (Dwarf_Die){0};
        }
        return walker_add_hop(walker, error);
    }
    if (is_address_sized_integer(walker->file, &type) && walker->place->bit_size == 0) {
        return walker_add_hop(walker, error);
    }
    return (type_is_array(&type) && !dwarf_hasattr(&type, DW_AT_data_location)) ||
           walker_wrong_type(walker, "is not a pointer; to read its own bytes as another type, put & before it", error);
}

static bool set_type(struct walker *walker, const char *name, GError **error)
{
    struct place *place = walker->place;
    place->type = (Dwarf_Die){0};
    place->type_name[0] = '\0';
    walker->builtin_size = 0;
    if (strcmp(name, "void") == 0 || walker_set_builtin(walker, name) ||
        type_search_named(walker->file, name, 0, &place->type)) {
        return true;
    }
    const char *path = module_file_path(walker->file);
    return module_file_dwarf(walker->file) != NULL
               ? fail_with(error, "%s has no type '%s'; `ichnaea symbols --types %s` lists its types", path, name, path)
               : fail_with(error, "%s has no debug info, so only C's own types, such as int, are known; %s", path,
                           debug_info_remedy(walker->file));
}

enum descent { NOT_DERIVED, DERIVED, VIRTUALLY_DERIVED };

/* Each unit has its own entry for a class, so they are compared by name. */
static enum descent find_base(struct module_file *file, Dwarf_Die *class, const char *base, uint64_t *offset, int depth)
{
    Dwarf_Die child;
    FOR_EACH_CHILD (child, class) {
        Dwarf_Die parent;
        uint64_t start = 0;
        if (dwarf_tag(&child) != DW_TAG_inheritance || depth == ENTRY_MAX_DEPTH || !entry_type(&child, &parent) ||
            !type_resolve(file, &parent, &parent)) {
            continue;
        }
        g_autofree char *name = entry_qualified_name(&parent);
        const enum descent descent =
            g_strcmp0(name, base) == 0 ? DERIVED : find_base(file, &parent, base, offset, depth + 1);
        if (descent != NOT_DERIVED) {
            const bool is_fixed = entry_member_offset(&child, &start);
            *offset += start;
            return is_fixed ? descent : VIRTUALLY_DERIVED;
        }
    }
    return NOT_DERIVED;
}

/* A cast between a class and its base moves the pointer, as it does in C++. */
static bool adjust_for_base(struct walker *walker, Dwarf_Die from, GError **error)
{
    Dwarf_Die to = walker->place->type;
    if (from.cu == NULL || to.cu == NULL || !type_resolve(walker->file, &from, &from) ||
        !type_resolve(walker->file, &to, &to) || !type_has_members(&from) || !type_has_members(&to)) {
        return true;
    }
    g_autofree char *from_name = entry_qualified_name(&from);
    g_autofree char *to_name = entry_qualified_name(&to);
    uint64_t forward = 0;
    uint64_t backward = 0;
    if (find_base(walker->file, &from, to_name, &forward, 0) == VIRTUALLY_DERIVED ||
        find_base(walker->file, &to, from_name, &backward, 0) == VIRTUALLY_DERIVED) {
        return fail_with(error, "that cast goes through a virtual base, whose offset is not known before the program "
                                "runs; watch the whole object");
    }
    *walker_position(walker) += forward - backward;
    return true;
}

bool walker_take_cast(struct walker *walker, GError **error)
{
    const struct step *cast = walker->step++;
    struct place *place = walker->place;
    if (!enter_operand(walker, error)) {
        return false;
    }
    const Dwarf_Die from = place->type;
    int64_t length = 0;
    if (!set_type(walker, cast->text, error) || !constant_evaluate(walker->file, &cast->first, &length, error)) {
        return false;
    }
    Dwarf_Die pointer;
    if (cast->stars == 0) {
        if (place->type.cu == NULL || !entry_peel(&place->type, &pointer) ||
            dwarf_tag(&pointer) != DW_TAG_pointer_type) {
            return fail_with(error,
                             "only a cast to a pointer leads to memory; write *(%s *)&NAME, or add bytes as in "
                             "*(int *)((char *)p + 8)",
                             cast->text);
        }
        if (!entry_type(&pointer, &place->type)) {
            place->type = (Dwarf_Die){0};
        }
    }
    if (cast->has_first && length <= 0) {
        return fail_with(error, "an array must have at least one element");
    }
    walker->stars = MAX(cast->stars, 1) - 1;
    walker->is_address = walker->was_cast = true;
    place->rank = cast->has_first;
    place->column_major = false;
    place->bounds[0] = (struct place_bounds){0, (uint64_t)length};
    return walker->stars > 0 || cast->reinterprets || adjust_for_base(walker, from, error);
}
