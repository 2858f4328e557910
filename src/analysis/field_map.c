#include "analysis/field_map.h"

#include "analysis/hashing.h"
#include "analysis/names.h"
#include "base/packing.h"
#include "print/short_names.h"

enum { LONGEST_LISTED_ARRAY = 64, MOST_FIELDS = 4096, MOST_STEPS = 16 * MOST_FIELDS, CACHE_SLOTS = 1 << 14 };

/* It stands for a field, for writes outside a block. */
#define OUTSIDE_PATH "<outside>"

struct cached_set {
    uint64_t layout; /* the class and the object's size */
    uint64_t range;
    uint64_t changed_bits; /* of a store to bitfields; else 0 */
    const struct field_set *set;
};

struct field_map {
    enum field_view view;
    GHashTable *mixed;  /* the names of heap blocks that have several types */
    GHashTable *fields; /* a set of struct field */
    GHashTable *sets;   /* a set of struct field_set */
    struct cached_set cache[CACHE_SLOTS];
    struct cached_set changes[CACHE_SLOTS];
};

/* A part of an object: `extent` bytes at `base` that hold a `type`, or with `is_array` an array of them. */
struct part {
    const struct type *type;
    uint32_t base;
    uint32_t extent;
    bool is_array;
};

struct field_search {
    struct field_map *map;
    const struct event *access;
    bool only_changed;
    bool folded;
    bool has_bitfields;
    bool bitfield_changed;
    unsigned steps;
    GArray *found; /* struct touched_field */
    GHashTable *seen;
};

static unsigned field_hash(const void *key)
{
    return g_str_hash(((const struct field *)key)->name);
}

static int field_equal(const void *first, const void *second)
{
    const struct field *a = first;
    const struct field *b = second;
    return strcmp(a->object, b->object) == 0 && strcmp(a->path, b->path) == 0 &&
           g_strcmp0(a->type_name, b->type_name) == 0;
}

static void field_destroy(void *data)
{
    struct field *field = data;
    g_free(field->path);
    g_free(field->name);
    g_free(field->label);
    g_free(field);
}

static unsigned set_hash(const void *key)
{
    const struct field_set *set = key;
    return hash_pair((uintptr_t)set->fields[0].field, id_pair(set->count, set->fields[0].offset));
}

static int set_equal(const void *first, const void *second)
{
    const struct field_set *a = first;
    const struct field_set *b = second;
    return a->count == b->count && a->has_bitfields == b->has_bitfields &&
           memcmp(a->fields, b->fields, a->count * sizeof a->fields[0]) == 0;
}

static GHashTable *find_mixed_names(const struct trace *trace)
{
    GHashTable *mixed = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) type_names = g_hash_table_new(g_str_hash, g_str_equal);
    const GPtrArray *classes = trace_classes(trace);
    for (guint i = 0; i < classes->len; i++) {
        const struct object_class *class = classes->pdata[i];
        if (class->origin != ORIGIN_ALLOC || class->type == NULL) {
            continue;
        }
        const char *other = g_hash_table_lookup(type_names, class->name);
        if (other != NULL && strcmp(other, class->type->name) != 0) {
            g_hash_table_add(mixed, (void *)class->name);
        }
        g_hash_table_insert(type_names, (void *)class->name, (void *)class->type->name);
    }
    return mixed;
}

struct field_map *field_map_create(const struct trace *trace, enum field_view view)
{
    struct field_map *map = g_new0(struct field_map, 1);
    map->view = view;
    map->mixed = find_mixed_names(trace);
    map->fields = g_hash_table_new_full(field_hash, field_equal, field_destroy, NULL);
    map->sets = g_hash_table_new_full(set_hash, set_equal, g_free, NULL);
    return map;
}

void field_map_destroy(struct field_map *map)
{
    g_hash_table_unref(map->mixed);
    g_hash_table_unref(map->fields);
    g_hash_table_unref(map->sets);
    g_free(map);
}

static const struct field *intern_field(struct field_map *map, const struct object *object, const char *path)
{
    const bool is_mixed = object->class->type != NULL && g_hash_table_contains(map->mixed, object->name);
    struct field *field = g_new(struct field, 1);
    *field = (struct field){.object = object->name,
                            .path = g_strdup(path),
                            .name = object_field_name(object, path, map->view),
                            .type_name = is_mixed ? object->class->type->name : NULL};
    const struct field *known = g_hash_table_lookup(map->fields, field);
    if (known != NULL) {
        field_destroy(field);
        return known;
    }
    GString *label = g_string_new(field->name);
    if (is_mixed) {
        type_append_short(g_string_append(label, " ("), object->class->type);
        g_string_append_c(label, ')');
    }
    field->label = g_string_free(label, FALSE);
    g_hash_table_add(map->fields, field);
    return field;
}

static const struct field_set *intern_set(struct field_map *map, const struct touched_field *fields, uint32_t count,
                                          bool has_bitfields)
{
    struct field_set *set = g_malloc(sizeof *set + count * sizeof *fields);
    *set = (struct field_set){.object = fields[0].field->object, .count = count, .has_bitfields = has_bitfields};
    memcpy(set->fields, fields, count * sizeof *fields);
    const struct field_set *known = g_hash_table_lookup(map->sets, set);
    if (known != NULL) {
        g_free(set);
        return known;
    }
    g_hash_table_add(map->sets, set);
    return set;
}

const struct field_set *field_map_whole(struct field_map *map, const struct object *object)
{
    const struct touched_field whole = {.field = intern_field(map, object, ""), .has_no_offset = true};
    return intern_set(map, &whole, 1, false);
}

static struct part part_of(const struct type *type, uint32_t base, uint32_t room)
{
    const uint32_t extent = type->size == 0 || type_is_open_ended(type) ? room : MIN(type->size, room);
    const bool is_array = type->kind == TYPE_ARRAY && type->element != NULL && type->element->size > 0;
    return (struct part){.type = is_array ? type->element : type, .base = base, .extent = extent, .is_array = is_array};
}

static struct part root_part(const struct object *object)
{
    const struct type *type = object->class->type;
    if (object_is_array_of_type(object)) {
        return (struct part){.type = type, .extent = object->size, .is_array = true};
    }
    struct part part = part_of(type, 0, object->size);
    part.extent = object->size;
    return part;
}

static bool is_long_array(const struct part *part)
{
    return part->is_array && part->extent / part->type->size > LONGEST_LISTED_ARRAY;
}

static bool gather_leaf(const struct leaf *leaf, void *context)
{
    struct field_search *search = context;
    if (leaf->bit_size > 0 && !search->folded) {
        const bool changed = search->only_changed && event_changes_leaf(search->access, leaf);
        search->has_bitfields = true;
        search->bitfield_changed |= changed;
        if (search->only_changed && !changed) {
            return true;
        }
    }
    g_autoptr(GString) path = g_string_new(search->folded ? "" : leaf->path);
    if (search->folded) {
        field_append_shape(path, leaf->path);
    }
    const struct touched_field touched = {.field = intern_field(search->map, search->access->object, path->str),
                                          .offset = leaf->offset,
                                          .has_no_offset = search->folded};
    if (g_hash_table_add(search->seen, (void *)touched.field)) {
        g_array_append_val(search->found, touched);
    }
    return ++search->steps < MOST_STEPS && search->found->len < MOST_FIELDS;
}

static void gather(struct field_search *search, struct part part, uint32_t start, uint32_t end);

/* In a long array, the first element stands in for each that the range touches. */
static void gather_elements(struct field_search *search, struct part array, uint32_t start, uint32_t end)
{
    const uint32_t stride = array.type->size;
    const uint32_t first = (start - array.base) / stride;
    const bool fold = is_long_array(&array);
    const uint32_t last = MIN((end - 1 - array.base) / stride, fold ? first + 1 : UINT32_MAX);
    const bool was_folded = search->folded;
    search->folded |= fold;
    for (uint32_t i = first; i <= last; i++) {
        const uint32_t base = array.base + i * stride;
        const uint32_t shift = fold ? i * stride : 0;
        gather(search, part_of(array.type, base - shift, array.extent - i * stride), MAX(start, base) - shift,
               end - shift);
    }
    search->folded = was_folded;
}

static void gather(struct field_search *search, struct part part, uint32_t start, uint32_t end)
{
    start = MAX(start, part.base);
    end = MIN(end, part.base + part.extent);
    if (start >= end || ++search->steps >= MOST_STEPS || search->found->len >= MOST_FIELDS) {
        return;
    }
    if (!part.is_array && part.type->plain != NULL && search->map->view == VIEW_PLAIN) {
        gather(search, part_of(part.type->plain, part.base, part.extent), start, end);
    } else if (part.is_array) {
        gather_elements(search, part, start, end);
    } else if (part.type->kind != TYPE_STRUCT) {
        const struct leaf_query query = {.object = search->access->object,
                                         .offset = start,
                                         .size = end - start,
                                         .view = search->map->view,
                                         .by_element = true};
        leaves_visit(&query, gather_leaf, search);
    } else {
        for (uint32_t i = 0; i < part.type->count; i++) {
            const struct type_member *member = &part.type->members[i];
            if (member->offset < part.extent) {
                gather(search, part_of(member->type, part.base + member->offset, part.extent - member->offset), start,
                       end);
            }
        }
    }
}

static const struct field_set *find_set(struct field_map *map, const struct event *access, bool only_changed)
{
    g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(struct touched_field));
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    struct field_search search = {
        .map = map, .access = access, .only_changed = only_changed, .found = found, .seen = seen};
    if (access->object->class->type != NULL) {
        gather(&search, root_part(access->object), access->offset, access->offset + access->size);
    }
    if (only_changed && !search.bitfield_changed) {
        return NULL;
    }
    if (found->len == 0) {
        return field_map_whole(map, access->object);
    }
    return intern_set(map, &g_array_index(found, struct touched_field, 0), found->len, search.has_bitfields);
}

/* An offset with the same fields as the access's, which accesses to the other elements of long arrays share. */
static uint32_t folded_offset(const struct event *access)
{
    uint32_t offset = access->offset;
    struct part part = root_part(access->object);
    while (part.extent > LONGEST_LISTED_ARRAY && (uint64_t)offset + access->size <= part.base + part.extent) {
        const uint32_t inside = offset - part.base;
        if (part.is_array) {
            const uint32_t skipped = inside - inside % part.type->size;
            const bool fold = is_long_array(&part);
            offset -= fold ? skipped : 0;
            part = part_of(part.type, part.base + (fold ? 0 : skipped), part.extent - skipped);
            continue;
        }
        uint32_t after = part.type->kind == TYPE_STRUCT ? part.type->count : 0;
        while (after > 0 && part.type->members[after - 1].offset > inside) {
            after--;
        }
        if (after == 0) {
            break;
        }
        const struct type_member *member = &part.type->members[after - 1];
        part = part_of(member->type, part.base + member->offset, part.extent - member->offset);
    }
    return offset;
}

/* Bytes that hold bitfields are told apart by the bits that a store changed. */
static const struct field_set *changed_set(struct field_map *map, const struct event *store, struct cached_set key)
{
    if (store->size > sizeof(uint64_t) || store->kept != store->size) {
        const struct field_set *changed = find_set(map, store, true);
        return changed != NULL ? changed : key.set;
    }
    key.changed_bits = load_small(store->before, store->size) ^ load_small(store->after, store->size);
    if (key.changed_bits == 0) {
        return key.set;
    }
    struct cached_set *cached = &map->changes[hash_pair(key.layout + key.changed_bits * 31, key.range) % CACHE_SLOTS];
    if (cached->layout != key.layout || cached->range != key.range || cached->changed_bits != key.changed_bits) {
        const struct field_set *changed = find_set(map, store, true);
        *cached = key;
        cached->set = changed != NULL ? changed : key.set;
    }
    return cached->set;
}

const struct field_set *field_map_lookup(struct field_map *map, const struct event *access)
{
    const struct object *object = access->object;
    if (G_UNLIKELY(access->flags & EVENT_OUTSIDE)) {
        const struct touched_field outside = {.field = intern_field(map, object, OUTSIDE_PATH), .has_no_offset = true};
        return intern_set(map, &outside, 1, false);
    }
    const uint64_t layout = id_pair(object->class->index, object->size);
    uint64_t range = 0;
    if (object->class->type != NULL) {
        /* Searching for a long array is only worth it where offsets could flood the cache. */
        range = id_pair(object->size > CACHE_SLOTS / 2 ? folded_offset(access) : access->offset, access->size);
    }
    struct cached_set *cached = &map->cache[hash_pair(layout, range) % CACHE_SLOTS];
    if (cached->set == NULL || cached->layout != layout || cached->range != range) {
        *cached = (struct cached_set){.layout = layout, .range = range, .set = find_set(map, access, false)};
    }
    if (cached->set->has_bitfields && event_is_store(access) && access->before != NULL && access->after != NULL) {
        return changed_set(map, access, *cached);
    }
    return cached->set;
}
