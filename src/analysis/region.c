#include "analysis/region.h"

#include "analysis/field_map.h"
#include "base/c_literal.h"
#include "base/error.h"

enum { MOST_MEMBERS = 1 << 16 };

/* To the end of any object. */
#define OPEN_ENDED OBJECT_MAX_SIZE

typedef bool member_visitor(const struct type_member *member, uint64_t offset, void *context);

struct member_search {
    const char *name;
    struct region *region;
};

static bool has_members(const struct type *type)
{
    return type->kind == TYPE_STRUCT || type->kind == TYPE_UNION;
}

/* Own members come before inherited ones, which they hide. False if the visitor or the budget stopped it. */
static bool visit_members(const struct type *type, uint64_t base, member_visitor *visit, void *context,
                          unsigned *budget)
{
    const uint32_t count = has_members(type) ? type->count : 0;
    for (uint32_t i = 0; i < count; i++) {
        const struct type_member *member = &type->members[i];
        if (*budget == 0 || (member->name != NULL && !visit(member, base + member->offset, context))) {
            return false;
        }
        --*budget;
    }
    for (uint32_t i = 0; i < count; i++) {
        const struct type_member *member = &type->members[i];
        if (member->name == NULL && !visit_members(member->type, base + member->offset, visit, context, budget)) {
            return false;
        }
    }
    return true;
}

static bool list_member(const struct type_member *member, uint64_t offset, void *names)
{
    (void)offset;
    g_ptr_array_add(names, (void *)member->name);
    return true;
}

void type_list_members(const struct type *type, GPtrArray *names)
{
    visit_members(type, 0, list_member, names, &(unsigned){MOST_MEMBERS});
}

static void narrow(struct region *region, const struct type *type, uint64_t offset)
{
    region->type = type;
    region->offset += offset;
    region->size = (type->size == 0 && type->kind == TYPE_ARRAY) || type_is_open_ended(type) ? OPEN_ENDED : type->size;
}

static bool take_member(const struct type_member *member, uint64_t offset, void *context)
{
    struct member_search *search = context;
    if (strcmp(member->name, search->name) != 0) {
        return true;
    }
    narrow(search->region, member->type, offset);
    if (member->bit_size > 0) {
        search->region->bit_offset = member->bit_offset;
        search->region->bit_size = member->bit_size;
        search->region->size = (member->bit_offset + member->bit_size + 7U) / 8U;
    }
    search->name = NULL;
    return false;
}

static bool enter_member(struct region *region, const char **path, GError **error)
{
    const size_t length = strcspn(*path + 1, ".[");
    g_autofree char *name = g_strndup(*path + 1, length);
    *path += 1 + length;
    struct member_search search = {.name = name, .region = region};
    visit_members(region->type, 0, take_member, &search, &(unsigned){MOST_MEMBERS});
    if (search.name == NULL) {
        return true;
    }
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    type_list_members(region->type, names);
    g_ptr_array_add(names, NULL);
    g_autofree char *list = g_strjoinv(", ", (char **)names->pdata);
    return fail_with(error, "there is no field '%s' in %s; it has %s", name, region->type->name,
                     names->len > 1 ? list : "no fields");
}

/* `count` is 0 where the type does not say. */
static bool enter_element(struct region *region, const struct type *element, uint64_t count, const char **path,
                          GError **error)
{
    if (g_str_has_prefix(*path, "[*]") && region->repeat_count < REGION_MAX_REPEATS) {
        region->repeats[region->repeat_count++] = (struct region_repeat){element->size, count > 0 ? count : OPEN_ENDED};
        narrow(region, element, 0);
        *path += strlen("[*]");
        return true;
    }
    const char *end = *path + 1;
    uint64_t index = 0;
    if (c_literal_u64(&end, &index) != NULL || *end != ']') {
        return fail_with(error, "'%s' is not an index; write [2] or [*]", *path);
    }
    if (index >= (count > 0 ? count : OPEN_ENDED / element->size)) {
        return fail_with(error, "index %" G_GUINT64_FORMAT " is beyond the end of %s", index, region->type->name);
    }
    narrow(region, element, index * element->size);
    *path = end + 1;
    return true;
}

static bool enter(struct region *region, const char **path, GError **error)
{
    const struct type *type = region->type;
    if (**path == '.') {
        return enter_member(region, path, error);
    }
    if (**path != '[' || type->kind != TYPE_ARRAY || type->element->size == 0) {
        return fail_with(error, "'%s' cannot follow a %s", *path, type->name);
    }
    return enter_element(region, type->element, type->size / type->element->size, path, error);
}

bool region_resolve(struct region *region, const struct object *object, const char *path, GError **error)
{
    const struct type *type = object->class->type;
    *region = (struct region){.size = OPEN_ENDED, .type = type};
    if (path[0] == '\0') {
        return true;
    }
    if (type == NULL) {
        return fail_with(error, "the trace has no type for '%s', so its fields are unknown; build with -g",
                         object->name);
    }
    /* Objects of one class may be single values or arrays of them, so a path may start with an index or not. */
    const bool may_repeat =
        type->kind == TYPE_ARRAY ? object_is_array_of_type(object) : type->size > 0 && !type_is_open_ended(type);
    const char *every = "[*]";
    if (may_repeat && !enter_element(region, type, 0, path[0] == '[' ? &path : &every, error)) {
        return false;
    }
    while (*path != '\0') {
        if (!enter(region, &path, error)) {
            return false;
        }
    }
    return true;
}

/* Where the first repetition that overlaps the range starts, or UINT64_MAX. */
static uint64_t find_overlap(const struct region *region, unsigned level, uint64_t start, uint64_t offset,
                             uint64_t size)
{
    if (level == region->repeat_count) {
        return ranges_overlap(start, region->size, offset, size) ? start : UINT64_MAX;
    }
    const struct region_repeat *repeat = &region->repeats[level];
    const uint64_t first = offset > start ? (offset - start) / repeat->stride : 0;
    uint64_t found = UINT64_MAX;
    for (uint64_t i = first; found == UINT64_MAX && i < MIN(first + 2, repeat->count); i++) {
        found = find_overlap(region, level + 1, start + i * repeat->stride, offset, size);
    }
    return found;
}

bool region_overlaps(const struct region *region, uint64_t offset, uint64_t size)
{
    return find_overlap(region, 0, region->offset, offset, size) != UINT64_MAX;
}

bool region_touched(const struct region *region, const struct event *access)
{
    const uint64_t start = find_overlap(region, 0, region->offset, access->offset, access->size);
    if (start == UINT64_MAX) {
        return false;
    }
    if (region->bit_size == 0 || access->size > sizeof(uint64_t) || access->kept != access->size ||
        access->before == NULL || access->after == NULL) {
        return true;
    }
    bool others_changed = false;
    for (uint32_t bit = 0; bit < access->size * 8; bit++) {
        if (((access->before[bit / 8] ^ access->after[bit / 8]) >> bit % 8 & 1) != 0) {
            if (ranges_overlap((uint64_t)access->offset * 8 + bit, 1, start * 8 + region->bit_offset,
                               region->bit_size)) {
                return true;
            }
            others_changed = true;
        }
    }
    return !others_changed;
}
