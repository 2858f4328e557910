#include "base/text.h"
#include "trace/model/fields.h"

enum { LONGEST_PATH = 1024 };

struct walk {
    uint64_t start;
    uint64_t end;
    uint64_t object_size;
    bool all_variants;
    leaf_visitor *visit;
    void *context;
    uint64_t steps_left; /* bounds the walk, as nested unions can have exponentially many leaves */
    size_t length;
    char path[LONGEST_PATH];
};

static bool walk_type(struct walk *walk, const struct type *type, uint64_t offset, const struct type_member *bits);

static void extend_path(struct walk *walk, const char *text)
{
    const size_t length = strnlen(text, sizeof walk->path - 1 - walk->length);
    memcpy(walk->path + walk->length, text, length);
    walk->length += length;
}

static void extend_path_with_index(struct walk *walk, uint64_t index)
{
    char text[24] = {[22] = ']'};
    size_t start = 22;
    do {
        text[--start] = (char)('0' + index % 10);
        index /= 10;
    } while (index != 0);
    text[--start] = '[';
    extend_path(walk, text + start);
}

/* A flexible array, or a struct that ends the object with one, takes what is left. */
static uint64_t extent(const struct walk *walk, const struct type *type, uint64_t offset,
                       const struct type_member *bits)
{
    if (bits != NULL && bits->bit_size != 0) {
        return (bits->bit_offset + bits->bit_size + 7U) / 8;
    }
    const bool open_ended = (type->kind == TYPE_ARRAY && type->size == 0) || type_is_open_ended(type);
    return open_ended ? walk->object_size - MIN(offset, walk->object_size) : type->size;
}

static bool overlaps(const struct walk *walk, uint64_t offset, uint64_t size)
{
    return size != 0 && offset < walk->end && offset + size > walk->start;
}

static bool visit_leaf(struct walk *walk, const struct type *type, uint64_t offset, uint64_t size,
                       const struct type_member *bits)
{
    const bool whole = offset + size <= walk->object_size;
    const bool is_bitfield = whole && bits != NULL && bits->bit_size != 0 && type != NULL &&
                             type->kind != TYPE_OPAQUE && type->kind != TYPE_FLOAT && type->kind < TYPE_POINTER;
    const bool typed = type != NULL && (is_bitfield || type_is_string(type) || (whole && size == type->size));
    walk->path[walk->length] = '\0';
    return walk->visit(&(struct leaf){.path = walk->path,
                                      .type = typed ? type : NULL,
                                      .offset = (uint32_t)offset,
                                      .size = (uint32_t)MIN(size, walk->object_size - offset),
                                      .bit_offset = is_bitfield ? bits->bit_offset : 0,
                                      .bit_size = is_bitfield ? bits->bit_size : 0},
                       walk->context);
}

static bool walk_elements(struct walk *walk, const struct type *element, uint64_t offset, uint64_t size)
{
    const size_t length = walk->length;
    const uint64_t end = MIN(offset + size, walk->end);
    for (uint64_t index = (MAX(walk->start, offset) - offset) / element->size;
         offset + index * element->size < end && walk->steps_left != 0; index++) {
        extend_path_with_index(walk, index);
        if (!walk_type(walk, element, offset + index * element->size, NULL)) {
            return false;
        }
        walk->length = length;
    }
    return true;
}

/* Ranks a union's member for the range. Lower is better: the smallest member that holds the range, a scalar before an
 * aggregate, and otherwise the largest. */
static uint64_t fit_rank(const struct walk *walk, const struct type_member *member, uint64_t offset)
{
    const uint64_t size = extent(walk, member->type, offset, member);
    return offset + size >= walk->end ? 2 * size + (member->type->kind >= TYPE_ARRAY) : UINT64_MAX - size;
}

static bool walk_members(struct walk *walk, const struct type *type, uint64_t offset)
{
    const struct type_member *first = type->members;
    const struct type_member *end = first + type->count;
    if (type->kind == TYPE_UNION && !walk->all_variants && first != end) {
        for (const struct type_member *other = first + 1; other != end; other++) {
            first = fit_rank(walk, other, offset) < fit_rank(walk, first, offset) ? other : first;
        }
        end = first + 1;
    }
    const size_t length = walk->length;
    walk->steps_left -= MIN(walk->steps_left, type->count / 16);
    for (const struct type_member *member = first; member != end && offset + member->offset < walk->end; member++) {
        const uint64_t at = offset + member->offset;
        if (!overlaps(walk, at, extent(walk, member->type, at, member))) {
            continue;
        }
        if (member->name != NULL) {
            extend_path(walk, length != 0 ? "." : "");
            extend_path(walk, member->name);
        }
        if (!walk_type(walk, member->type, at, member)) {
            return false;
        }
        walk->length = length;
    }
    return true;
}

static bool walk_type(struct walk *walk, const struct type *type, uint64_t offset, const struct type_member *bits)
{
    const uint64_t size = extent(walk, type, offset, bits);
    if (walk->steps_left == 0 || --walk->steps_left == 0 || !overlaps(walk, offset, size)) {
        return true;
    }
    if (type->kind == TYPE_STRUCT || type->kind == TYPE_UNION) {
        return walk_members(walk, type, offset);
    }
    if (type->kind == TYPE_ARRAY && !type_is_string(type)) {
        return walk_elements(walk, type->element, offset, size);
    }
    return visit_leaf(walk, type, offset, size, bits);
}

static bool walk_object(struct walk *walk, const struct object *object)
{
    static const struct type character = {.kind = TYPE_CHAR, .name = "char", .size = 1, .is_signed = true};
    static const struct type string = {.kind = TYPE_ARRAY, .name = "char[]", .element = &character};
    const struct object_class *class = object->class;
    const struct type *type = class->type;
    if (type == NULL || (type->size == 0 && type->kind != TYPE_ARRAY)) {
        return !overlaps(walk, 0, object->size) || visit_leaf(walk, NULL, 0, object->size, NULL);
    }
    if (class->bit_size != 0) {
        return walk_type(walk, type, 0,
                         &(struct type_member){.bit_offset = class->bit_offset, .bit_size = class->bit_size});
    }
    if (type->size != 0 && object->size / 2 >= type->size && !type_is_open_ended(type)) {
        return type->kind == TYPE_CHAR ? walk_type(walk, &string, 0, NULL) : walk_elements(walk, type, 0, object->size);
    }
    return walk_type(walk, type, 0, NULL);
}

static bool visit_range(const struct object *object, uint32_t offset, uint32_t size, bool all_variants,
                        leaf_visitor *visit, void *context)
{
    enum { STEPS = 4096, STEPS_PER_BYTE = 32 };
    struct walk walk;
    walk.start = offset;
    walk.end = MIN((uint64_t)offset + size, object->size);
    walk.object_size = object->size;
    walk.all_variants = all_variants;
    walk.visit = visit;
    walk.context = context;
    walk.steps_left = STEPS + (uint64_t)STEPS_PER_BYTE * MIN(size, TRACE_MAX_EVENT_BYTES);
    walk.length = 0;
    return walk_object(&walk, object);
}

bool object_visit_leaves(const struct object *object, uint32_t offset, uint32_t size, leaf_visitor *visit,
                         void *context)
{
    return visit_range(object, offset, size, false, visit, context);
}

bool object_visit_variants(const struct object *object, uint32_t offset, uint32_t size, leaf_visitor *visit,
                           void *context)
{
    return visit_range(object, offset, size, true, visit, context);
}

bool object_visit_all_leaves(const struct object *object, leaf_visitor *visit, void *context)
{
    return visit_range(object, 0, object->size, true, visit, context);
}
