#include "symbols/place_walker.h"

#include <inttypes.h>
#include <string.h>

static const char count_remedy[] = "write a number after the @";

static bool repeat_by_number(struct walker *walker, int64_t count, GError **error)
{
    struct place *place = walker->place;
    const int64_t first = walker->is_element ? walker->element_index : 0;
    if (count <= 0 || (uint64_t)count > OBJECT_MAX_SIZE) {
        return fail_with(error, "the count after the @ is %" PRId64 ", but must be at least 1 and under 2^32", count);
    }
    struct place_extent *extent = place->hop_count > 0 ? &place->extents[place->hop_count - 1] : NULL;
    /* The elements of a container are watched as far as it has them. */
    if (extent != NULL && extent->head.rank == 1 && *walker_position(walker) == 0 && place->rank == 0 &&
        place->each_text == NULL && walker_size(walker) == extent->head.element_size &&
        (walker->is_element || (place->has_many && extent->dimensions[0].lower.word.size == 0))) {
        extent->dimensions[0].choice = CHOOSE_RANGE;
        extent->dimensions[0].first = first;
        extent->dimensions[0].last = first + count - 1;
        place->has_many = true;
        return true;
    }
    if (place->has_many || place->rank == ARRAY_MAX_RANK || (place->rank > 0 && place->column_major)) {
        return fail_with(error, "the @ needs one element before it, as in %s(1)@10", walker->name);
    }
    memmove(place->bounds + 1, place->bounds, place->rank++ * sizeof *place->bounds);
    place->bounds[0] = (struct place_bounds){first, (uint64_t)count};
    return true;
}

static bool find_count(const struct walker *walker, const struct step *step, struct place *count, GError **error)
{
    if (step->same_variable && walker->root_type != NULL) {
        return place_resolve_in_type(walker->index, walker->root_type, step->count_steps, 0, count, error);
    }
    if (walker->root_variable == NULL) {
        return fail_with(error, "%s is neither a constant nor a part of the same variable; %s", step->text,
                         count_remedy);
    }
    if (step->same_variable) {
        return place_resolve(walker->index, walker->root_variable, step->count_steps, 0, count, error);
    }
    struct name_pattern pattern;
    name_pattern_init(&pattern, step->text);
    g_autoptr(GPtrArray) found = variables_find(walker->index, &pattern, NULL);
    name_pattern_deinit(&pattern);
    if (found->len != 1) {
        return fail_with(error, "%s has %s called %s; %s", module_file_path(walker->file),
                         found->len == 0 ? "no constant and no static variable" : "several variables", step->text,
                         count_remedy);
    }
    walker->place->uses_other_variable = true;
    return place_resolve(walker->index, found->pdata[0], step->count_steps, 0, count, error);
}

/* Whether the count is reached through the same pointers as the last pointer of `place` is. */
static bool lies_beside_pointer(struct place *place, struct place *count)
{
    bool same = count->hop_count + 1 == place->hop_count && count->thread_local == place->thread_local &&
                count->repeat_count + place->repeat_count == 0;
    for (unsigned i = 0; same && i < count->hop_count; i++) {
        same = *place_position(place, i) == *place_position(count, i) &&
               memcmp(&place->extents[i].dimensions[0].first, &count->extents[i].dimensions[0].first,
                      sizeof(int64_t)) == 0 &&
               place->extents[i].head.rank <= 1;
    }
    return same;
}

static bool repeat_by_variable(struct walker *walker, const struct step *step, GError **error)
{
    struct place *place = walker->place;
    struct place count = {0};
    if (!find_count(walker, step, &count, error)) {
        return false;
    }
    Dwarf_Die type;
    uint64_t encoding = 0;
    if (count.type.cu == NULL || !entry_peel(&count.type, &type) || !entry_number(&type, DW_AT_encoding, &encoding) ||
        encoding < DW_ATE_signed || encoding > DW_ATE_unsigned_char || count.bit_size != 0 || count.rank > 0 ||
        count.size > sizeof(uint64_t)) {
        return fail_with(error, "what follows the @ is not a plain integer; %s", count_remedy);
    }
    const bool is_beside = walker->is_element && walker->is_behind_plain_pointer && place->rank == 0 &&
                           lies_beside_pointer(place, &count) && place->extents[count.hop_count].head.rank == 0;
    const int64_t distance =
        is_beside ? (int64_t)(*place_position(&count, count.hop_count) - *place_position(place, count.hop_count)) : 0;
    if (!is_beside || distance != (int32_t)distance) {
        return fail_with(error,
                         "a variable can be the count only for a pointer that is stored beside it, as in *p@n or "
                         "*list->items@list->length; %s",
                         count_remedy);
    }
    struct place_extent *extent = &place->extents[count.hop_count];
    place->has_extent[count.hop_count] = place->has_many = true;
    extent->head.rank = 1;
    extent->head.element_size = walker_size(walker);
    extent->dimensions[0] = (struct extent_dimension){
        .lower.constant = walker->element_index,
        .upper = {.constant = walker->element_index - 1,
                  .word = {.offset = (int32_t)distance,
                           .size = (uint16_t)count.size,
                           .is_unsigned = encoding >= DW_ATE_unsigned}},
        .first = INT64_MIN,
        .last = INT64_MAX,
        .choice = CHOOSE_RANGE,
    };
    return true;
}

bool walker_take_count(struct walker *walker, GError **error)
{
    const struct step *step = walker->step++;
    struct place *place = walker->place;
    Dwarf_Die type;
    if (walker->is_address || place->bit_size != 0) {
        return fail_with(error, "the @ needs an object before it, as in *p@10");
    }
    if (place->type.cu != NULL && walker->stars == 0 && !walker_current_type(walker, &type, error)) {
        return false;
    }
    if (walker_size(walker) == 0) {
        return fail_with(error, "the size of the object before the @ is unknown; give it a type, as in *(int *)p@10");
    }
    place->whole_block = false;
    int64_t count = 0;
    const bool is_number =
        step->has_first && constant_evaluate(walker->file, &step->first, &count, step->text == NULL ? error : NULL);
    const bool fine = is_number ? repeat_by_number(walker, count, error)
                                : step->text != NULL && repeat_by_variable(walker, step, error);
    walker->is_element = false;
    return fine;
}
