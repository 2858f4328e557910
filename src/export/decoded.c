#include "export/decoded.h"

#include "analysis/hashing.h"
#include "analysis/names.h"

#include <math.h>

/* Bounds the work for a bulk copy, and the series that a watch starts. */
enum { SERIES_PER_EVENT = 64 };

struct decoding {
    const struct event *event;
    unsigned left;
    decoded_visitor *visit;
    void *context;
};

struct series_update {
    struct series_set *set;
    const struct event *event;
    series_visitor *visit;
    void *context;
};

static bool decode_leaf(const struct leaf *leaf, void *context)
{
    struct decoding *decoding = context;
    const struct event *event = decoding->event;
    struct leaf_values values;
    if (decoding->left == 0 || !leaf_values_init(&values, leaf, event)) {
        return false;
    }
    decoding->left--;
    char path[16];
    if (event->object->class->type == NULL && values.part.size != event->object->size) {
        g_snprintf(path, sizeof path, "+%u", values.part.offset);
        values.part.path = path;
    }
    decoding->visit(&values.part, values.before, values.after, decoding->context);
    return true;
}

bool event_visit_decoded(const struct event *event, enum field_view view, unsigned limit, decoded_visitor *visit,
                         void *context)
{
    struct decoding decoding = {.event = event, .left = limit, .visit = visit, .context = context};
    const struct leaf_query query = {.object = event->object,
                                     .offset = event->offset,
                                     .size = event->size,
                                     .view = view,
                                     .event = event,
                                     .by_element = true};
    return event->kind > EVENT_WATCH || event->after == NULL || event->flags & EVENT_OUTSIDE ||
           leaves_visit(&query, decode_leaf, &decoding);
}

struct sole_search {
    struct sole_value *sole;
    unsigned count; /* of the leaves that matter: a store to a bitfield also covers its unchanged neighbours */
    bool changed;
};

static void note_leaf(const struct leaf *leaf, const uint8_t *before, const uint8_t *after, void *context)
{
    struct sole_search *search = context;
    const bool changed = leaf->bit_size > 0 && before != NULL && leaf_differs(leaf, before, after);
    if (leaf->bit_size > 0 && search->changed && !changed) {
        return;
    }
    const bool replaces_earlier = changed && !search->changed && search->sole->leaf.bit_size > 0;
    search->count = replaces_earlier ? 1 : search->count + 1;
    search->changed |= changed;
    struct sole_value *sole = search->sole;
    sole->leaf = *leaf;
    sole->leaf.path = "";
    /* A value that was completed from adjacent bytes lasts only for this call. */
    const bool fits = leaf->size <= LARGEST_VALUE;
    sole->values[0] = fits && before != NULL ? memcpy(sole->copies[0], before, leaf->size) : before;
    sole->values[1] = fits && after != NULL ? memcpy(sole->copies[1], after, leaf->size) : after;
}

bool event_sole_value(const struct event *event, struct sole_value *sole)
{
    enum { BITFIELDS_IN_A_WORD = 64 };
    struct sole_search search = {.sole = sole};
    event_visit_decoded(event, VIEW_LAYOUT, BITFIELDS_IN_A_WORD, note_leaf, &search);
    return search.count == 1;
}

static unsigned series_hash(const void *key)
{
    const struct series *series = key;
    return hash_pair(series->copy, series->bits);
}

static int series_equal(const void *first, const void *second)
{
    const struct series *a = first;
    const struct series *b = second;
    return a->copy == b->copy && a->bits == b->bits;
}

static void series_destroy(void *data)
{
    g_free(((struct series *)data)->name);
    g_free(data);
}

void series_set_init(struct series_set *set, unsigned limit)
{
    *set = (struct series_set){.list = g_ptr_array_new_with_free_func(series_destroy),
                               .by_place = g_hash_table_new(series_hash, series_equal),
                               .names = g_hash_table_new(g_str_hash, g_str_equal),
                               .limit = limit};
}

void series_set_deinit(struct series_set *set)
{
    g_hash_table_unref(set->by_place);
    g_hash_table_unref(set->names);
    g_ptr_array_unref(set->list);
}

static struct series *start_series(struct series_set *set, const struct series *key, const struct event *event,
                                   const char *path)
{
    GString *name = g_string_new(NULL);
    g_autofree char *plain = object_field_name(event->object, path, VIEW_PLAIN);
    if (g_hash_table_contains(set->names, g_string_append(name, plain)->str)) {
        g_string_append_printf(name, " #%u", event->object->id);
    }
    if (g_hash_table_contains(set->names, name->str)) {
        g_string_append_printf(name, " in %u", event->thread->pid);
    }
    struct series *series = g_memdup2(key, sizeof *key);
    series->name = g_string_free(name, FALSE);
    g_ptr_array_add(set->list, series);
    g_hash_table_add(set->by_place, series);
    g_hash_table_add(set->names, series->name);
    return series;
}

static void update_series(const struct leaf *leaf, const uint8_t *before, const uint8_t *after, void *context)
{
    (void)before;
    const struct series_update *update = context;
    struct series_set *set = update->set;
    double value = 0;
    /* Part of a typed scalar, or of a string, is no number. */
    const bool is_fragment = leaf->type == NULL && update->event->object->class->type != NULL;
    if (is_fragment || !value_as_number(leaf, after, &value) || !isfinite(value)) {
        return;
    }
    const struct series key = {.copy = event_copy(update->event),
                               .bits = id_pair(leaf->offset, leaf->size << 8 | leaf->bit_offset),
                               .offset = leaf->offset,
                               .size = leaf->size};
    struct series *series = g_hash_table_lookup(set->by_place, &key);
    /* Half of the room is kept for fields that are really accessed. */
    const unsigned room = update->event->kind == EVENT_WATCH ? set->limit / 2 : set->limit;
    if (series == NULL && set->list->len >= room) {
        set->overflowed |= update->event->kind != EVENT_WATCH;
        return;
    }
    series = series != NULL ? series : start_series(set, &key, update->event, leaf->path);
    if (!series->has_value || series->value != value) {
        series->has_value = true;
        series->value = value;
        update->visit(series, update->event, update->context);
    }
}

void series_set_add(struct series_set *set, const struct event *event, series_visitor *visit, void *context)
{
    struct series_update update = {.set = set, .event = event, .visit = visit, .context = context};
    event_visit_decoded(event, VIEW_PLAIN, SERIES_PER_EVENT, update_series, &update);
}
