#include "trace/model/fields.h"

#include "base/c_literal.h"
#include "base/packing.h"

/* Builds, at the end of `out`, the path that the leaves of a range have in common. */
struct common_path {
    GString *out;
    size_t start;
    size_t common;
    unsigned leaves;
    uint32_t offset;
    uint32_t size;
};

static bool ends_a_part(char next)
{
    return next == '\0' || next == '.' || next == '[';
}

static bool name_first_leaf(const struct leaf *leaf, void *context)
{
    struct common_path *path_search = context;
    text_add(path_search->out, leaf->path);
    path_search->common = path_search->out->len - path_search->start;
    if (leaf->type != NULL && type_is_string(leaf->type) && path_search->size == 1 && leaf->path[0] != '\0') {
        text_add(path_search->out, "[");
        text_unsigned(path_search->out, path_search->offset - leaf->offset);
        text_add(path_search->out, "]");
    }
    return false;
}

static bool narrow_name(const struct leaf *leaf, void *context)
{
    enum { ENOUGH_LEAVES = 4096 };
    struct common_path *path_search = context;
    if (path_search->leaves++ == 0) {
        name_first_leaf(leaf, path_search);
        return true;
    }
    const char *first = path_search->out->str + path_search->start;
    size_t same = 0;
    while (same < path_search->common && first[same] == leaf->path[same]) {
        same++;
    }
    while (same != 0 && !(ends_a_part(first[same]) && ends_a_part(leaf->path[same]))) {
        same--;
    }
    path_search->common = same;
    return same != 0 && path_search->leaves < ENOUGH_LEAVES;
}

bool object_append_field(GString *out, const struct object *object, uint32_t offset, uint32_t size)
{
    if (object->class->type == NULL) {
        return false;
    }
    struct common_path path_search = {.out = out, .start = out->len, .offset = offset, .size = size};
    if (!object_visit_leaves(object, offset, size, narrow_name, &path_search) && path_search.common != 0) {
        object_visit_leaves(object, offset + size - 1, 1, narrow_name, &path_search);
    }
    if (path_search.leaves > 1 && path_search.common != 0) {
        g_string_truncate(out, path_search.start + path_search.common);
    }
    return out->len != path_search.start;
}

struct bitfield_search {
    GString *out;
    const struct event *event;
    unsigned leaves;
    bool found;
};

static bool find_changed_bitfield(const struct leaf *leaf, void *context)
{
    enum { MOST_LEAVES = 64 };
    struct bitfield_search *search = context;
    search->found = leaf->bit_size != 0 && event_changes_leaf(search->event, leaf);
    if (search->found) {
        text_add(search->out, leaf->path);
    }
    return !search->found && !event_changes_leaf(search->event, leaf) && ++search->leaves < MOST_LEAVES;
}

bool event_append_field(GString *out, const struct event *event)
{
    if (!event_is_access(event) || event->object->class->type == NULL) {
        return false;
    }
    const size_t start = out->len;
    struct bitfield_search search = {.out = out, .event = event};
    if (event_is_store(event) && event->kept != 0 && event->size <= sizeof(uint64_t)) {
        object_visit_leaves(event->object, event->offset, event->size, find_changed_bitfield, &search);
    }
    return search.found ? out->len != start : object_append_field(out, event->object, event->offset, event->size);
}

bool field_is_within(const char *path, const char *pattern)
{
    const size_t length = strlen(pattern);
    if (strncmp(path, pattern, length) == 0 && ends_a_part(path[length])) {
        return true;
    }
    if (strpbrk(pattern, "*?") == NULL) {
        return false;
    }
    g_autofree char *outer = g_strdup(path);
    for (size_t end = strlen(outer); end != 0; end--) {
        if (ends_a_part(path[end])) {
            outer[end] = '\0';
            if (g_pattern_match_simple(pattern, outer)) {
                return true;
            }
        }
    }
    return false;
}

static bool matches_leaf(const struct leaf *leaf, const struct event *event, const char *pattern)
{
    const size_t length = strlen(leaf->path);
    if (leaf->type != NULL && type_is_string(leaf->type) && strncmp(pattern, leaf->path, length) == 0 &&
        pattern[length] == '[' && g_ascii_isdigit(pattern[length + 1])) {
        const char *digits = pattern + length + 1;
        uint64_t index = 0;
        return c_literal_u64(&digits, &index) == NULL && index < leaf->size &&
               leaf->offset + index - event->offset < event->size;
    }
    return field_is_within(leaf->path, pattern);
}

bool leaf_is_in_field(const struct leaf *leaf, const struct event *event, const char *pattern)
{
    if (matches_leaf(leaf, event, pattern + (pattern[0] == '.'))) {
        return true;
    }
    const char *name = event->object->name;
    if (name[0] == '*' && pattern[0] != '*') {
        name++;
    }
    if (!g_str_has_prefix(pattern, name)) {
        return false;
    }
    const char *rest = pattern + strlen(name);
    if (g_str_has_prefix(rest, "->")) {
        return matches_leaf(leaf, event, rest + 2);
    }
    return rest[0] == '\0' || (ends_a_part(rest[0]) && matches_leaf(leaf, event, rest + (rest[0] == '.')));
}

static bool adjacent_bytes_complete(const struct leaf *leaf, const struct event *event)
{
    const struct adjacent_bytes *adjacent = event->adjacent;
    return adjacent != NULL && leaf_is_scalar(leaf) && (uint64_t)leaf->offset + adjacent->lead_size >= event->offset &&
           (uint64_t)leaf->offset + leaf->size <= (uint64_t)event->offset + event->kept + adjacent->trail_size;
}

static const uint8_t *complete(uint8_t *whole, const struct leaf *leaf, const struct event *event, const uint8_t *value)
{
    const struct adjacent_bytes *adjacent = event->adjacent;
    for (uint32_t i = 0; value != NULL && i < leaf->size; i++) {
        const int64_t at = (int64_t)leaf->offset + i - event->offset;
        whole[i] = at < 0             ? adjacent->lead[adjacent->lead_size + at]
                   : at < event->kept ? value[at]
                                      : adjacent->trail[at - event->kept];
    }
    return value != NULL ? whole : NULL;
}

bool leaf_values_init(struct leaf_values *values, const struct leaf *leaf, const struct event *event)
{
    const uint32_t first = MAX(leaf->offset, event->offset);
    const uint32_t end = MIN(leaf->offset + leaf->size, event->offset + event->kept);
    if (first >= end) {
        return false;
    }
    const bool whole = end - first == leaf->size;
    values->part = *leaf;
    if (!whole && adjacent_bytes_complete(leaf, event)) {
        values->before = complete(values->completed[0], leaf, event, event->before);
        values->after = complete(values->completed[1], leaf, event, event->after);
        values->loaded = complete(values->completed[2], leaf, event, event->loaded);
        return true;
    }
    if (!whole && (leaf->type == NULL || !type_is_string(leaf->type))) {
        values->part = (struct leaf){.path = leaf->path};
    }
    values->part.offset = first;
    values->part.size = end - first;
    const uint32_t start = first - event->offset;
    values->before = event->before != NULL ? event->before + start : NULL;
    values->after = event->after + start;
    values->loaded = event->loaded != NULL ? event->loaded + start : NULL;
    return true;
}

/* The bits of the leaf's byte number `index` that belong to it. */
static uint8_t mask_of(const struct leaf *leaf, uint32_t index)
{
    if (leaf->bit_size == 0) {
        return 0xff;
    }
    const unsigned __int128 bits = (((unsigned __int128)1 << leaf->bit_size) - 1) << leaf->bit_offset;
    return index < sizeof bits ? (uint8_t)(bits >> 8 * index) : 0;
}

static bool part_differs(const struct leaf *leaf, uint32_t first, uint32_t size, const uint8_t *before,
                         const uint8_t *after)
{
    if (leaf->bit_size == 0) {
        return !bytes_equal(before, after, size);
    }
    for (uint32_t i = 0; i < size; i++) {
        if (((before[i] ^ after[i]) & mask_of(leaf, first + i)) != 0) {
            return true;
        }
    }
    return false;
}

bool event_changes_leaf(const struct event *event, const struct leaf *leaf)
{
    const uint32_t first = MAX(leaf->offset, event->offset);
    const uint32_t end = MIN(leaf->offset + leaf->size, event->offset + event->size);
    if (!event_is_store(event) || first >= end) {
        return false;
    }
    const uint32_t start = first - event->offset;
    return end - event->offset > event->kept ||
           part_differs(leaf, first - leaf->offset, end - first, event->before + start, event->after + start);
}

bool leaf_differs(const struct leaf *leaf, const uint8_t *before, const uint8_t *after)
{
    return part_differs(leaf, 0, leaf->size, before, after);
}
