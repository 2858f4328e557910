#include "record/plan/variable_candidates.h"

#include "base/output.h"
#include "symbols/literal.h"

#include <inttypes.h>
#include <string.h>

/* Each object behind a pointer has its own chain, and a store to the pointer moves them one by one. */
#define MAX_CHAINS 4096U

struct expansion {
    const struct lookup *lookup;
    struct known_module *type_module;
    struct condition condition;
    struct place place; /* of the element in hand */
};

/* Where the subscript stands in the name. That is the name's end if it is not there. */
static size_t find_subscript(const char *name, const char *text)
{
    for (const char *at = strstr(name, text); at != NULL; at = strstr(at + 1, text)) {
        const char *before = at;
        while (before > name && g_ascii_isspace(before[-1])) {
            before--;
        }
        const char *after = at + strlen(text) + strspn(at + strlen(text), " \t");
        const bool is_in_cast = *text == '*' && *after == ')' && after[1] == '[' && strchr(after, ']') != NULL &&
                                strchr(after, ']')[1] == ')';
        if (before > name && strchr("[(,", before[-1]) != NULL && *after != '\0' && strchr("]),", *after) != NULL &&
            !is_in_cast) {
            return (size_t)(at - name);
        }
    }
    return strlen(name);
}

/* With a type that has an entry, this is a shape; and otherwise the type's name. */
static char *shape_of(const struct place *place)
{
    const bool has_entry = place->type.cu != NULL;
    /* The runtime puts in the bounds, unless they start at 0. */
    if (place->has_many) {
        return has_entry ? g_strdup("[0:]") : g_strconcat(place->type_name, "[]", NULL);
    }
    if (has_entry ? place->rank == 0 : place->type_name[0] == '\0') {
        return NULL;
    }
    GString *shape = g_string_new(has_entry ? "" : place->type_name);
    for (unsigned i = 0; i < place->rank; i++) {
        const struct place_bounds *bounds = &place->bounds[i];
        if (!has_entry) {
            g_string_append_printf(shape, "[%" PRIu64 "]", bounds->count);
            continue;
        }
        g_string_append(shape, !place->column_major ? "[" : i == 0 ? "(" : ",");
        g_string_append_printf(shape, "%" PRId64 ":", bounds->first);
        if (bounds->count != 0) {
            g_string_append_printf(shape, "%" PRId64, bounds->first + (int64_t)bounds->count - 1);
        }
        g_string_append(shape, !place->column_major ? "]" : i + 1 == place->rank ? ")" : "");
    }
    return g_string_free(shape, FALSE);
}

static struct label *make_label(const struct expansion *expansion, const char *name)
{
    const struct place *place = &expansion->place;
    const struct request *request = expansion->lookup->request;
    struct label *label = label_create(name);
    label->origin = place->thread_local ? ORIGIN_THREAD_LOCAL : ORIGIN_VARIABLE;
    label->origin = place->hop_count > 0 ? ORIGIN_POINTER : label->origin;
    label->condition = expansion->condition;
    label->flags = (request->breaks ? CLASS_BREAK : 0) | (request->comparison != NULL ? CLASS_BREAK_ON_VALUE : 0);
    label->bit_offset = place->bit_offset;
    label->bit_size = place->bit_size;
    label->shape = shape_of(place);
    if (place->type.cu != NULL) {
        Dwarf_Die type = place->type;
        label->type_module = expansion->type_module;
        label->type_key = module_file_type_key(expansion->type_module->file, &type);
    } else if (label->shape != NULL && request->given_type == NULL) {
        label->type_module = expansion->type_module;
        label->flags |= CLASS_TYPE_GIVEN;
    }
    return label;
}

static void add_extents(struct candidate *candidate, const struct place *place, const char *name)
{
    g_autoptr(GByteArray) detail = g_byte_array_new();
    unsigned left = 0;
    for (unsigned hop = 0; hop < place->hop_count; hop++) {
        left += place->has_extent[hop];
    }
    for (unsigned hop = 0; left > 0; hop++) {
        if (!place->has_extent[hop]) {
            continue;
        }
        struct place_extent extent = place->extents[hop];
        extent.head.hops_after = (uint16_t)(place->hop_count - 1 - hop);
        extent.head.flags |= --left == 0 ? EXTENT_LAST : 0;
        for (unsigned i = 0; i < extent.head.rank; i++) {
            if (extent.dimensions[i].choice == CHOOSE_EACH) {
                const size_t start = find_subscript(name, place->each_text);
                extent.dimensions[i].name_start = (uint16_t)start;
                extent.dimensions[i].name_end = (uint16_t)MIN(start + strlen(place->each_text), strlen(name));
            }
        }
        g_byte_array_append(detail, (const uint8_t *)&extent,
                            (guint)(sizeof extent.head + extent.head.rank * sizeof extent.dimensions[0]));
    }
    if (detail->len > 0) {
        candidate_add_detail(candidate, DETAIL_EXTENT, detail->data, detail->len);
    }
}

static void add_one(const struct expansion *expansion, const char *name)
{
    const struct lookup *lookup = expansion->lookup;
    const struct place *place = &expansion->place;
    const bool whole_block = place->whole_block && lookup->request->comparison == NULL;
    struct plan_item item = {
        .kind = place->hop_count > 0 ? PLAN_POINTER : PLAN_OBJECT,
        .flags = (place->thread_local ? PLAN_THREAD_LOCAL : 0) | (whole_block ? PLAN_WHOLE_BLOCK : 0),
        .address = place->address,
        .size = place->size,
        .count = place->hop_count,
    };
    memcpy(item.hops, place->hops, sizeof item.hops);
    add_extents(candidate_add(lookup->candidates, lookup->request, RANK_EXACT, item, make_label(expansion, name)),
                place, name);
}

/* Adds an object for each index of that repeat and of those after it. */
static void expand(struct expansion *expansion, unsigned number, const char *name)
{
    struct place *place = &expansion->place;
    if (number == place->repeat_count) {
        add_one(expansion, name);
        return;
    }
    const struct place_repeat *repeat = &place->repeats[number];
    const size_t start = find_subscript(name, repeat->text);
    const char *rest = name + MIN(start + strlen(repeat->text), strlen(name));
    uint64_t *position = place_position(place, repeat->hop_count);
    const uint64_t first_position = *position;
    for (uint64_t i = 0; i < repeat->count; i++) {
        const int64_t index = repeat->first + (int64_t)i;
        *position = first_position + i * (uint64_t)repeat->stride;
        if (repeat->in_extent) {
            place->extents[repeat->hop_count - 1].dimensions[repeat->dimension].first = index;
        }
        g_autofree char *own_name = g_strdup_printf("%.*s%" PRId64 "%s", (int)start, name, index, rest);
        expand(expansion, number + 1, own_name);
    }
    *position = first_position;
}

static bool check_count(const struct place *place, GError **error)
{
    const uint64_t most = place->hop_count > 0 ? MAX_CHAINS : EXTENT_MAX_OBJECTS;
    uint64_t count = 1;
    for (unsigned i = 0; i < place->repeat_count && count <= most; i++) {
        count *= MIN(place->repeats[i].count, UINT32_MAX);
    }
    return count <= most || fail_with(error,
                                      "that makes more than %" PRIu64
                                      " objects; choose fewer elements, as in [0..%" PRIu64 "], or watch "
                                      "the whole array and pick the member with `ichnaea log --field`",
                                      most, most - 1);
}

static void note_contents(const struct lookup *lookup, const struct place *place, const char *name)
{
    const struct request *request = lookup->request;
    if (place->contents == CONTENTS_WITHIN || request->pattern.is_glob || request->kind != REQUEST_WATCH ||
        request->best != RANK_NONE || lookup->candidates->len > 0) {
        return;
    }
    if (place->contents == CONTENTS_BEHIND_STAR && place->each_text == NULL) {
        complain("'%s' is watched, but its contents are stored elsewhere and are not; -w '*%s' watches the contents",
                 name, name);
    } else {
        complain("'%s' is watched, but its contents are stored elsewhere and are not; --alloc FILE:LINE watches the "
                 "blocks that a line adds to it",
                 name);
    }
}

struct candidate *candidate_add_place(const struct lookup *lookup, struct known_module *type_module,
                                      const struct place *place, const char *name, GError **error)
{
    const char *comparison = lookup->request->comparison;
    struct expansion expansion = {.lookup = lookup, .type_module = type_module, .place = *place};
    if (comparison != NULL && place->has_many) {
        fail_with(error, "a value can only be compared with one element; name it, or each of them with [*]");
        return NULL;
    }
    if (!check_count(place, error) ||
        (comparison != NULL && !literal_condition(type_module->file, place, comparison, &expansion.condition, error))) {
        return NULL;
    }
    note_contents(lookup, place, name);
    const guint first = lookup->candidates->len;
    expand(&expansion, 0, name);
    return lookup->candidates->pdata[first];
}
