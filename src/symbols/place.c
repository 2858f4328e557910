#include "symbols/place_walker.h"

#include "symbols/debug_server.h"

#include <inttypes.h>
#include <string.h>

static const char unknown_name[] = "NAME";

uint64_t *place_position(struct place *place, unsigned hop_count)
{
    return hop_count == 0 ? &place->address : &place->hops[hop_count - 1];
}

uint64_t *walker_position(const struct walker *walker)
{
    return place_position(walker->place, walker->place->hop_count);
}

void walker_enter_variable(struct walker *walker, struct variable *variable)
{
    const struct definition *definition = variable_describe(walker->index, variable);
    *walker->place = (struct place){.address = variable->address, .thread_local = variable->thread_local};
    walker->has_length = false;
    walker->storage_start = variable->address;
    walker->storage_size = variable->size;
    walker->is_piece = definition != NULL && definition->storage == STORAGE_PIECE;
    if (definition != NULL && definition->storage != STORAGE_RECODED) {
        walker->place->type = definition->type;
        walker->place->address -= definition->piece_offset;
    }
    walker->start = walker->place->address;
}

uint64_t walker_size(const struct walker *walker)
{
    struct place *place = walker->place;
    uint64_t size = walker->stars > 0        ? sizeof(void *)
                    : place->type.cu != NULL ? type_size(walker->file, &place->type, 0)
                                             : walker->builtin_size;
    for (unsigned i = 0; i < place->rank; i++) {
        size = __builtin_mul_overflow(size, place->bounds[i].count, &size) ? UINT64_MAX : size;
    }
    return size;
}

const char *walker_subject(const struct walker *walker)
{
    return walker->name != unknown_name ? walker->name : "the variable";
}

bool walker_wrong_type(const struct walker *walker, const char *complaint, GError **error)
{
    struct place *place = walker->place;
    g_autofree char *spelling = place->type.cu != NULL ? type_spelling(&place->type) : g_strdup(place->type_name);
    return fail_with(error, "%s %s", spelling, complaint);
}

/* The runtime keeps many objects only at a chain's end, so an earlier range needs a chain for each of its indices. */
static bool split_chain(struct walker *walker, GError **error)
{
    struct place *place = walker->place;
    struct place_extent *extent = &place->extents[place->hop_count - 1];
    struct extent_dimension *dimension = extent->dimensions;
    while (dimension->choice != CHOOSE_EACH) {
        dimension++;
    }
    if (dimension->first == INT64_MIN || dimension->last == INT64_MAX) {
        return fail_with(error, "a pointer cannot be followed from each element of an array whose length changes; give "
                                "the first and the last index, as in [0..9]");
    }
    dimension->choice = CHOOSE_ONE;
    return walker_add_repeat(walker,
                             (struct place_repeat){.text = g_steal_pointer(&place->each_text),
                                                   .first = dimension->first,
                                                   .count = (uint64_t)(dimension->last - dimension->first) + 1,
                                                   .hop_count = place->hop_count,
                                                   .in_extent = true,
                                                   .dimension = (unsigned)(dimension - extent->dimensions)},
                             error);
}

bool walker_add_hop(struct walker *walker, GError **error)
{
    struct place *place = walker->place;
    if (place->hop_count == PLAN_MAX_HOPS) {
        return fail_with(error, "at most %u pointers can be followed; start from a nearer one", PLAN_MAX_HOPS);
    }
    if (place->each_text != NULL && !split_chain(walker, error)) {
        return false;
    }
    if (walker->has_length) {
        struct place_extent *previous = &place->extents[place->hop_count - 1];
        previous->dimensions[0].upper = walker->length;
        if ((previous->head.flags & EXTENT_FILLS_BLOCK) != 0) {
            previous->head.flags ^= EXTENT_FILLS_BLOCK | EXTENT_WITHIN_BLOCK;
        }
    }
    struct extent_condition *condition = &place->extents[place->hop_count].head.condition;
    *condition = walker->condition;
    condition->word.offset = (int32_t)(walker->condition_position - *walker_position(walker));
    /* An Option of a pointer is null while it is None, which needs no condition. */
    const bool only_null = condition->word.offset == 0 && condition->is_negated && condition->most == 0;
    place->has_extent[place->hop_count] = condition->word.size != 0 && !only_null;
    walker->condition = (struct extent_condition){0};
    walker->has_length = false;
    place->whole_block = false;
    place->hops[place->hop_count++] = 0;
    return true;
}

static bool points_to_function(Dwarf_Die *pointer)
{
    Dwarf_Die target;
    return entry_type(pointer, &target) && entry_peel(&target, &target) && dwarf_tag(&target) == DW_TAG_subroutine_type;
}

bool walker_follow(struct walker *walker, Dwarf_Die *pointer, GError **error)
{
    struct place *place = walker->place;
    Dwarf_Die target;
    if (points_to_function(pointer)) {
        return fail_with(error, "it points to a function; leave out the * to watch the pointer itself");
    }
    if (!entry_type(pointer, &place->type) || !entry_peel(&place->type, &target)) {
        place->type = (Dwarf_Die){0};
    }
    return walker_add_hop(walker, error);
}

/* In Fortran, the name of a pointer or of an allocatable variable means its target too. */
static bool is_reference(Dwarf_Die *resolved)
{
    const int tag = dwarf_tag(resolved);
    return (tag == DW_TAG_reference_type || tag == DW_TAG_rvalue_reference_type ||
            (tag == DW_TAG_pointer_type && entry_is_fortran(resolved) && dwarf_hasattr(resolved, DW_AT_type))) &&
           !points_to_function(resolved);
}

/* gfortran keeps a polymorphic variable as a struct of its data and its dynamic type. */
static bool find_class_data(struct module_file *file, Dwarf_Die *resolved, struct member *data)
{
    const char *name = dwarf_diename(resolved);
    return name != NULL && g_str_has_prefix(name, "__class_") && entry_is_fortran(resolved) &&
           member_find(file, resolved, "_data", data, NULL);
}

bool walker_current_type(struct walker *walker, Dwarf_Die *resolved, GError **error)
{
    struct place *place = walker->place;
    for (int i = 0; i < ENTRY_MAX_DEPTH && place->type.cu != NULL && type_resolve(walker->file, &place->type, resolved);
         i++) {
        struct member data;
        if (find_class_data(walker->file, resolved, &data)) {
            walker_enter_member(walker, &data);
            if (type_resolve(walker->file, &place->type, resolved) && type_is_array(resolved)) {
                return fail_with(error, "the elements of a polymorphic array have no fixed size; watch its block with "
                                        "--alloc FILE:LINE");
            }
        } else if (!is_reference(resolved)) {
            return true;
        } else if (!walker_follow(walker, resolved, error)) {
            return false;
        }
    }
    return walker->builtin_size != 0
               ? walker_wrong_type(walker, "has no parts, and is not a pointer", error)
               : fail_with(error, "it points to void, which has no parts; watch all of it with *NAME or *NAME/SIZE, or "
                                  "give it a type, as in ((struct conn *)NAME)->hits");
}

static bool take_step(struct walker *walker, GError **error)
{
    const enum step_kind kind = walker->step->kind;
    if (kind == STEP_REPEAT) {
        return walker_take_count(walker, error);
    }
    if (walker->place->has_many) {
        return fail_with(error, "choose an element first, as in %s[0], or each of them with [*]", walker->name);
    }
    walker->place->whole_block = walker->is_element = walker->is_behind_plain_pointer = false;
    switch (kind) {
    case STEP_MEMBER:
        return walker_take_member(walker, error);
    case STEP_ADDRESS:
        return walker_take_address(walker, error);
    case STEP_CAST:
        return walker_take_cast(walker, error);
    default:
        return walker_take_inside(walker, error);
    }
}

/* Without a type, a variable of a pointer's size can still be followed, and any can be cast. */
static bool start_untyped(struct walker *walker, const struct variable *variable, GError **error)
{
    const char *path = module_file_path(walker->file);
    const enum step_kind kind = walker->step->kind;
    if (kind == STEP_ADDRESS) {
        return true;
    }
    if (kind == STEP_CAST || (kind == STEP_DEREFERENCE && walker->step + 1 == walker->end)) {
        walker->stars = 1;
        return variable->size == sizeof(void *) ||
               fail_with(error, "%s has %" PRIu64 " bytes, so it is not a pointer%s", variable->name, variable->size,
                         kind == STEP_CAST ? "; put & before it" : "");
    }
    if (module_file_dwarf_problem(walker->file) != NULL) {
        return fail_with(error,
                         "the members and elements of %s are unknown, since not all debug info of %s can be read",
                         variable->name, path);
    }
    if (module_file_dwarf(walker->file) != NULL) {
        return fail_with(error,
                         "the debug info of %s has no type for %s, so its members and elements are unknown; watch all "
                         "of it, or %s/SIZE, or give it a type, as in '((int *)&%s)[2]'",
                         path, variable->name, variable->name, variable->name);
    }
    return fail_with(error,
                     "%s has no debug info for %s, so its members and elements are unknown; watch the whole variable "
                     "or %s/SIZE. To give that file debug info, %s",
                     path, variable->name, variable->name, debug_info_remedy(walker->file));
}

/* A reference and a descriptor stand for what they lead to, also where no step follows. */
static bool settle(struct walker *walker, uint64_t size, GError **error)
{
    struct place *place = walker->place;
    const uint32_t hops_before = place->hop_count;
    Dwarf_Die type;
    if (walker->is_address && walker->was_cast) {
        return fail_with(error,
                         "a cast gives a value, which is not an object; put * before it to watch what it points to");
    }
    if (place->type.cu == NULL || walker->stars > 0 || place->rank > 0 || place->has_many ||
        !entry_peel(&place->type, &type)) {
        return true;
    }
    if (!walker_current_type(walker, &type, error)) {
        return false;
    }
    walker->is_element &= place->hop_count == hops_before;
    if (dwarf_tag(&type) == DW_TAG_array_type && dwarf_hasattr(&type, DW_AT_data_location)) {
        walker->is_element = false;
        return walker_take_elements(walker, &type, error);
    }
    /* A string of deferred length is as long as its block. */
    place->whole_block |= place->hop_count > hops_before && dwarf_tag(&type) == DW_TAG_string_type &&
                          dwarf_hasattr(&type, DW_AT_string_length);
    place->contents = size == 0 ? container_contents(walker->file, &type) : CONTENTS_WITHIN;
    return true;
}

/* The debug info need not have an entry for a pointer type that a cast names. */
static void name_pointer_type(struct walker *walker)
{
    struct place *place = walker->place;
    if (walker->stars > 0) {
        g_autofree char *target = place->type.cu != NULL ? type_spelling(&place->type) : g_strdup(place->type_name);
        g_autofree char *stars = g_strnfill(walker->stars, '*');
        const bool is_plain = *target != '\0' && strlen(target) + walker->stars + 1 < sizeof place->type_name;
        g_snprintf(place->type_name, sizeof place->type_name, "%s %s", is_plain ? target : "void",
                   is_plain ? stars : "*");
        place->type = (Dwarf_Die){0};
    }
}

static struct walker start_walk(struct variable_index *index, const GArray *steps, struct place *place)
{
    const struct step *first = (const struct step *)(const void *)steps->data;
    return (struct walker){.index = index,
                           .file = variable_index_file(index),
                           .place = place,
                           .step = first,
                           .end = steps->len > 0 ? first + steps->len : first,
                           .name = unknown_name};
}

static bool take_steps(struct walker *walker, uint64_t size, GError **error)
{
    const bool has_steps = walker->step != walker->end;
    while (walker->step != walker->end) {
        if (!take_step(walker, error)) {
            return false;
        }
    }
    if (!settle(walker, size, error) || !walker_set_size(walker, has_steps, size, error)) {
        return false;
    }
    name_pointer_type(walker);
    return true;
}

bool place_resolve(struct variable_index *index, struct variable *variable, const GArray *steps, uint64_t size,
                   struct place *place, GError **error)
{
    struct walker walker = start_walk(index, steps, place);
    walker_enter_variable(&walker, variable);
    walker.root_variable = variable;
    walker.name = name_last_part(variable->name);
    return (place->type.cu != NULL || steps->len == 0 || start_untyped(&walker, variable, error)) &&
           take_steps(&walker, size, error);
}

bool place_resolve_in_type(struct variable_index *index, Dwarf_Die *type, const GArray *steps, uint64_t size,
                           struct place *place, GError **error)
{
    struct walker walker = start_walk(index, steps, place);
    Dwarf_Die root = *type;
    walker.root_type = &root;
    *place = (struct place){.type = root};
    return take_steps(&walker, size, error);
}

bool place_resolve_address(struct variable_index *index, uint64_t address, const GArray *steps, uint64_t size,
                           struct place *place, GError **error)
{
    struct walker walker = start_walk(index, steps, place);
    *place = (struct place){.address = address};
    walker.is_address = steps->len > 0;
    /* As in gdb, a bare number points to an int. */
    if (steps->len > 0 && walker.step->kind != STEP_CAST) {
        walker_set_builtin(&walker, "int");
    }
    return take_steps(&walker, size, error);
}
