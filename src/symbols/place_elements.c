#include "symbols/place_walker.h"

#include <inttypes.h>
#include <string.h>

/* What is chosen in one dimension. An end that was not typed is INT64_MIN or INT64_MAX. */
struct subscript {
    enum extent_choice choice;
    int64_t first;
    int64_t last;
    const char *text; /* NULL if it was left out */
};

struct subscripts {
    unsigned typed;
    struct subscript list[ARRAY_MAX_RANK];
};

static bool is_whole(const struct subscript *subscript)
{
    return subscript->first == INT64_MIN && subscript->last == INT64_MAX;
}

static bool evaluate(const struct walker *walker, const struct constant *constant, int64_t *index, GError **error)
{
    return constant_evaluate(walker->file, constant, index, error) &&
           ((uint64_t)ABS(*index) <= OBJECT_MAX_SIZE || fail_with(error, "index %" PRId64 " is too large", *index));
}

static bool read_subscript(const struct walker *walker, const struct step *step, struct subscript *subscript,
                           GError **error)
{
    if (step->kind == STEP_INDEX) {
        subscript->choice = CHOOSE_ONE;
        const bool fine = evaluate(walker, &step->first, &subscript->first, error);
        subscript->last = subscript->first;
        return fine;
    }
    subscript->text = step->text;
    subscript->choice = *step->text == '*' ? CHOOSE_EACH : CHOOSE_RANGE;
    return (!step->has_first || evaluate(walker, &step->first, &subscript->first, error)) &&
           (!step->has_last || evaluate(walker, &step->last, &subscript->last, error)) &&
           (subscript->first <= subscript->last ||
            fail_with(error, "the range %s is empty; put the lower index first", step->text));
}

/* A range that further steps follow makes an object for each element. */
static bool read_subscripts(struct walker *walker, unsigned rank, struct subscripts *subscripts, GError **error)
{
    subscripts->typed = 0;
    for (unsigned i = 0; i < rank; i++) {
        subscripts->list[i] = (struct subscript){CHOOSE_RANGE, INT64_MIN, INT64_MAX, NULL};
        if (walker->step != walker->end && step_is_subscript(walker->step)) {
            subscripts->typed++;
            if (!read_subscript(walker, walker->step++, &subscripts->list[i], error)) {
                return false;
            }
        }
    }
    for (unsigned i = 0; i < subscripts->typed && walker->step != walker->end; i++) {
        subscripts->list[i].choice = subscripts->list[i].choice == CHOOSE_ONE ? CHOOSE_ONE : CHOOSE_EACH;
    }
    const struct subscript *last = &subscripts->list[MAX(subscripts->typed, 1) - 1];
    walker->is_element = subscripts->typed > 0 && last->choice == CHOOSE_ONE;
    walker->element_index = last->first;
    return true;
}

bool walker_add_repeat(struct walker *walker, struct place_repeat repeat, GError **error)
{
    struct place *place = walker->place;
    if (place->repeat_count == PLACE_MAX_REPEATS) {
        return fail_with(error, "at most %u subscripts can be ranges or *", PLACE_MAX_REPEATS);
    }
    place->repeats[place->repeat_count++] = repeat;
    return true;
}

/* Fills in the ends that were left out. */
static bool apply_bounds(const struct walker *walker, const struct array_description *array, unsigned number,
                         struct subscript *subscript, GError **error)
{
    const int64_t lower = array->dimensions[number].lower.constant;
    const uint64_t length = array_length(array, number);
    /* Behind a pointer, an array of one element is the old way to write a flexible array, so it has no bound. */
    const bool is_bounded = length > (walker->place->hop_count > 0 && lower == 0 ? 1U : 0U);
    const int64_t upper = lower + (int64_t)length - 1;
    subscript->first = subscript->first == INT64_MIN ? lower : subscript->first;
    if (subscript->last == INT64_MAX && !is_bounded && subscript->text != NULL) {
        return fail_with(error, "the length of %s is unknown; give the last index too, as in 0..9",
                         walker_subject(walker));
    }
    subscript->last = subscript->last == INT64_MAX ? upper : subscript->last;
    if (subscript->first < 0 && lower == 0) {
        return walker_wrong_type(walker, "is an array; only a pointer takes a negative index", error);
    }
    const int64_t outside = subscript->first < lower || subscript->first > upper ? subscript->first : subscript->last;
    if (subscript->first < lower && !is_bounded) {
        return fail_with(error, "index %" PRId64 " is out of bounds: the array starts at %" PRId64, outside, lower);
    }
    return !is_bounded || (outside >= lower && outside <= upper) ||
           fail_with(error,
                     "index %" PRId64 " is out of bounds: the array has %" PRIu64 " elements%s, %" PRId64
                     " to %" PRId64,
                     outside, length, array->rank > 1 ? " in that dimension" : "", lower, upper);
}

static uint64_t count_of(const struct subscript *subscript)
{
    return (uint64_t)(subscript->last - subscript->first + 1);
}

/* Fortran's sections keep their single indices as dimensions, so that an element of `m(:,3)` prints as `m(2,3)`. */
static bool is_section(const struct subscripts *subscripts, unsigned rank)
{
    unsigned choices = 0;
    for (unsigned i = 0; i < rank; i++) {
        choices |= 1U << subscripts->list[i].choice;
    }
    return (choices & (1U << CHOOSE_RANGE | 1U << CHOOSE_EACH)) == 1U << CHOOSE_RANGE;
}

static bool refuse_unknown_stride(const struct array_description *array, GError **error)
{
    return array->rank > 1
               ? fail_with(error, "the length of one of its dimensions is known only while the program runs; "
                                  "name the array where it is declared, or its first bytes with NAME/SIZE")
               : fail_with(error, "the size of its elements is unknown; use *NAME/SIZE, or a cast");
}

/* Moves to the first element that is chosen. Ranges that leave no gaps become the place's bounds, and others repeats.
 */
static bool choose_fixed(struct walker *walker, const struct array_description *array, struct subscripts *subscripts,
                         GError **error)
{
    struct place *place = walker->place;
    int64_t strides[ARRAY_MAX_RANK];
    uint64_t packed_size = walker_size(walker);
    uint64_t run_size = packed_size;
    for (unsigned i = 0; i < array->rank; i++) {
        const unsigned number = array_by_speed(array, i);
        const struct array_dimension *dimension = &array->dimensions[number];
        struct subscript *subscript = &subscripts->list[number];
        const uint64_t stride = dimension->stride.constant != 0 ? (uint64_t)dimension->stride.constant : packed_size;
        const bool has_gaps = subscript->choice == CHOOSE_RANGE && count_of(subscript) > 1 && stride != run_size;
        if ((stride == 0 && subscript->last != dimension->lower.constant && number < subscripts->typed) ||
            (has_gaps && subscript->text == NULL)) {
            return refuse_unknown_stride(array, error);
        }
        subscript->choice = has_gaps ? CHOOSE_EACH : subscript->choice;
        run_size = subscript->choice == CHOOSE_RANGE ? run_size * count_of(subscript)
                   : subscript->choice == CHOOSE_ONE ? run_size
                                                     : 0;
        *walker_position(walker) += (uint64_t)(subscript->first - dimension->lower.constant) * stride;
        strides[number] = (int64_t)stride;
        packed_size = stride * array_length(array, number);
    }
    const bool keeps_all = array->column_major && is_section(subscripts, array->rank);
    struct place_bounds bounds[ARRAY_MAX_RANK];
    unsigned rank = 0;
    for (unsigned number = 0; number < array->rank; number++) {
        const struct subscript *subscript = &subscripts->list[number];
        const struct place_repeat repeat = {.text = subscript->text,
                                            .first = subscript->first,
                                            .count = count_of(subscript),
                                            .hop_count = place->hop_count,
                                            .stride = strides[number]};
        if (subscript->choice == CHOOSE_EACH && !walker_add_repeat(walker, repeat, error)) {
            return false;
        }
        if (subscript->choice == CHOOSE_RANGE || keeps_all) {
            bounds[rank++] = (struct place_bounds){subscript->first, count_of(subscript)};
        }
    }
    /* A cast to a pointer to an array has given each element a dimension already. */
    if (place->rank > 0) {
        bounds[rank++] = place->bounds[0];
    }
    memcpy(place->bounds, bounds, rank * sizeof *bounds);
    place->rank = rank;
    place->column_major = array->column_major;
    return true;
}

/* Fills in the last hop's extent. The runtime makes one run of elements, or objects along one dimension. */
static bool choose_dynamic(struct walker *walker, const struct array_description *array, struct subscripts *subscripts,
                           uint16_t flags, GError **error)
{
    struct place *place = walker->place;
    struct place_extent *extent = &place->extents[place->hop_count - 1];
    place->has_extent[place->hop_count - 1] = true;
    place->column_major = array->column_major;
    extent->head.flags = flags | (array->column_major ? EXTENT_COLUMN_MAJOR : 0);
    extent->head.rank = array->rank;
    extent->head.element_size = walker_size(walker);
    if (extent->head.element_size == 0) {
        return fail_with(error, "the size of its elements is unknown or 0; watch its block with --alloc FILE:LINE");
    }
    bool has_gaps = false;
    for (unsigned i = 0; i < array->rank; i++) {
        const unsigned number = array_by_speed(array, i);
        const struct array_dimension *bounds = &array->dimensions[number];
        struct subscript *subscript = &subscripts->list[number];
        if (subscript->choice != CHOOSE_ONE) {
            subscript->choice = has_gaps ? CHOOSE_EACH : subscript->choice;
            if (place->each_text != NULL || (subscript->choice == CHOOSE_EACH && place->has_many) ||
                (subscript->choice == CHOOSE_EACH && subscript->text == NULL)) {
                return fail_with(error, "those elements are not contiguous, and the array's bounds change; watch all "
                                        "of it, whole columns as in (:,2:3), or one row as in (2,:)");
            }
            place->each_text = subscript->choice == CHOOSE_EACH ? subscript->text : NULL;
            place->has_many = subscript->choice == CHOOSE_RANGE;
        }
        has_gaps |= !is_whole(subscript);
        extent->dimensions[number] = (struct extent_dimension){
            bounds->lower, bounds->upper, bounds->stride, subscript->first, subscript->last, subscript->choice, 0, 0};
    }
    return true;
}

/* Read as in C, `m[2][3]` would swap the indices, so we do not guess what was meant. */
static bool check_list(const struct walker *walker, const struct array_description *array, const struct step *first,
                       const struct subscripts *subscripts, bool takes_list, GError **error)
{
    g_autoptr(GString) list = g_string_new(NULL);
    bool is_one_list = subscripts->typed == array->rank || subscripts->typed == 0;
    bool has_comma = false;
    for (unsigned i = 0; i < array->rank; i++) {
        const struct subscript *subscript = &subscripts->list[i];
        g_string_append(list, i > 0 ? "," : "");
        if (subscript->choice == CHOOSE_ONE) {
            g_string_append_printf(list, "%" PRId64, subscript->first);
        } else {
            g_string_append(list, subscript->text != NULL ? subscript->text : ":");
        }
        is_one_list &= i == 0 || i >= subscripts->typed || first[i].after_comma;
        has_comma |= i < subscripts->typed && first[i].after_comma;
    }
    if (array->column_major && !is_one_list) {
        return fail_with(error, "%s has %u dimensions in column order, which take one list of subscripts: write %s(%s)",
                         walker_subject(walker), array->rank, walker->name, list->str);
    }
    return takes_list || !has_comma ||
           fail_with(error, "each subscript of %s takes its own brackets, as in %s[1][2]", walker_subject(walker),
                     walker->name);
}

bool walker_take_elements(struct walker *walker, Dwarf_Die *type, GError **error)
{
    struct array_description array;
    struct subscripts subscripts;
    array_describe(type, &array);
    if (array.problem != NULL) {
        return fail_with(error, "%s %s, so its elements cannot be found; %s", walker_subject(walker), array.problem,
                         array.has_descriptor ? "watch its block with --alloc FILE:LINE"
                                              : "watch all of it, or its first bytes with /SIZE");
    }
    const struct step *first = walker->step;
    const bool takes_list = entry_uses_parentheses(type) || entry_language(type) == DW_LANG_Pascal83;
    if (!read_subscripts(walker, array.rank, &subscripts, error) ||
        !check_list(walker, &array, first, &subscripts, takes_list, error)) {
        return false;
    }
    for (unsigned i = 0; i < array.rank && !array.has_descriptor; i++) {
        if (!apply_bounds(walker, &array, i, &subscripts.list[i], error)) {
            return false;
        }
    }
    walker->place->type = array.element;
    if (array.element.cu == NULL) {
        walker_set_builtin(walker, "char");
    }
    walker->is_element &= subscripts.typed == 1 || !array.column_major;
    const uint16_t flags = array.is_allocatable ? EXTENT_WITHIN_BLOCK | EXTENT_IS_BLOCK : 0;
    return array.has_descriptor
               ? walker_add_hop(walker, error) && choose_dynamic(walker, &array, &subscripts, flags, error)
               : choose_fixed(walker, &array, &subscripts, error);
}

bool walker_take_sequence(struct walker *walker, const struct container *container, GError **error)
{
    struct place *place = walker->place;
    const struct array_description array = {.rank = 1, .dimensions = {{.upper = container->capacity}}};
    struct subscripts subscripts;
    place->type = container->element;
    if (container->element_name != NULL) {
        walker_set_builtin(walker, container->element_name);
    }
    if (!read_subscripts(walker, 1, &subscripts, error) || !walker_add_hop(walker, error)) {
        return false;
    }
    if (subscripts.list[0].first < 0 && subscripts.list[0].first != INT64_MIN) {
        return fail_with(error, "the elements of %s count from 0; only a pointer takes a negative index",
                         walker_subject(walker));
    }
    walker->has_length = true;
    walker->length = container->length;
    struct plan_extent *extent = &place->extents[place->hop_count - 1].head;
    extent->inline_offset = container->inline_offset;
    extent->inline_size = container->inline_size;
    extent->length = container->fills_first ? container->length.word : (struct extent_word){0};
    return choose_dynamic(walker, &array, &subscripts, container->flags, error);
}

bool walker_take_pointed_elements(struct walker *walker, GError **error)
{
    struct place *place = walker->place;
    struct array_description array = {.rank = 1, .dimensions = {{.is_open = true}}};
    struct subscripts subscripts;
    if (!read_subscripts(walker, 1, &subscripts, error)) {
        return false;
    }
    /* As in gdb, a number that is added to a pointer to void counts bytes. */
    if (walker_size(walker) == 0 && walker->step != walker->end && walker->step->kind == STEP_ADDRESS &&
        place->type.cu == NULL) {
        array.dimensions[0].stride.constant = 1;
    } else if (walker_size(walker) == 0) {
        return fail_with(error,
                         "the size of its elements is unknown; use *NAME/SIZE, or a cast as in ((int *)NAME)[2]");
    }
    if (subscripts.list[0].last != INT64_MAX) {
        subscripts.list[0].first = subscripts.list[0].first == INT64_MIN ? 0 : subscripts.list[0].first;
        return choose_fixed(walker, &array, &subscripts, error);
    }
    if (place->hop_count == 0 || *walker_position(walker) != 0 || place->rank > 0 ||
        place->extents[place->hop_count - 1].head.rank > 0) {
        return fail_with(error, "the number of elements there is unknown; give the last index too, as in 0..9");
    }
    return choose_dynamic(walker, &array, &subscripts, EXTENT_ONLY_BLOCK, error);
}
