#include "export/html/rare_values.h"

#include "analysis/hashing.h"
#include "base/compare.h"
#include "base/packing.h"
#include "export/decoded.h"

#include <math.h>

enum {
    LEAVES_PER_EVENT = 64,
    MOST_FIELDS = 1 << 16,
    MOST_EXACT_VALUES = 4096,     /* for one field */
    ALL_EXACT_VALUES = 1 << 19,   /* for all of them */
    LARGEST_UNTYPED_RECORD = 256, /* a longer object without a type is taken for an array */
    KEPT_PER_GROUP = 4,
    TIMES_RARER = 10,                /* than the field's average group */
    ACCESSES_BEFORE_SURPRISE = 1000, /* a field's first values are all new */
    MOST_STATES = 32,                /* of a field in which any new value is a surprise */
    LEAST_GAP = 4,                   /* in powers of two, around a surprising magnitude */
    ALL_ONES = 1 << 16,              /* a magnitude that no number has */
};

enum facet { FACET_EXACT, FACET_MAGNITUDE, FACET_STEP, FACET_COUNT };

/* `earlier` is NaN for a read, or if it is not known. */
struct change {
    double earlier;
    double number;
};

/* A field's accesses that agree in one facet. */
struct value_group {
    uint64_t key;
    uint64_t count;
    bool came_late;
    struct change first;
    uint64_t seqs[KEPT_PER_GROUP];
};

struct extreme {
    double value;
    uint64_t seq;
};

/* The reads of a field, or its stores. */
struct field_values {
    uint64_t key;
    uint64_t count;
    bool is_stored;
    struct extreme least;
    struct extreme most;
    GHashTable *groups[FACET_COUNT]; /* the exact ones are dropped once there are too many */
};

struct rare_values {
    GHashTable *by_key;
    GPtrArray *fields;
    unsigned exact_values;
    const struct event *event; /* that is being added */
};

static void field_destroy(void *data)
{
    struct field_values *field = data;
    for (unsigned facet = 0; facet < FACET_COUNT; facet++) {
        g_clear_pointer(&field->groups[facet], g_hash_table_unref);
    }
    g_free(field);
}

struct rare_values *rare_values_create(void)
{
    struct rare_values *values = g_new0(struct rare_values, 1);
    values->by_key = g_hash_table_new(hash_number, g_int64_equal);
    values->fields = g_ptr_array_new_with_free_func(field_destroy);
    return values;
}

void rare_values_destroy(struct rare_values *values)
{
    g_hash_table_unref(values->by_key);
    g_ptr_array_unref(values->fields);
    g_free(values);
}

/* It ignores indices, so that an array's elements are one field. */
static uint32_t path_hash(const struct object *object, const char *path)
{
    uint32_t hash = 0;
    bool in_index = object->class->type == NULL && object->size > LARGEST_UNTYPED_RECORD;
    for (const char *at = path; *at != '\0'; at++) {
        in_index = *at == '[' || (in_index && *at != ']');
        hash = in_index ? hash : hash * 33 + (uint8_t)*at;
    }
    return hash;
}

static struct field_values *field_of(struct rare_values *values, const struct leaf *leaf)
{
    const struct event *event = values->event;
    const uint64_t key =
        id_pair(2 * event->object->class->index + event_is_store(event), path_hash(event->object, leaf->path));
    struct field_values *field = g_hash_table_lookup(values->by_key, &key);
    if (field == NULL && values->fields->len < MOST_FIELDS) {
        field = g_new(struct field_values, 1);
        *field = (struct field_values){
            .key = key, .is_stored = event_is_store(event), .least = {INFINITY, 0}, .most = {-INFINITY, 0}};
        for (unsigned facet = 0; facet < FACET_COUNT; facet++) {
            field->groups[facet] = g_hash_table_new_full(hash_number, g_int64_equal, g_free, NULL);
        }
        g_hash_table_add(values->by_key, field);
        g_ptr_array_add(values->fields, field);
    }
    return field;
}

/* True if the group is new. */
static bool count_in(struct field_values *field, enum facet facet, uint64_t key, uint64_t seq, struct change change)
{
    struct value_group *group = g_hash_table_lookup(field->groups[facet], &key);
    if (group == NULL) {
        group = g_new(struct value_group, 1);
        *group =
            (struct value_group){.key = key, .came_late = field->count >= ACCESSES_BEFORE_SURPRISE, .first = change};
        g_hash_table_add(field->groups[facet], group);
    }
    if (group->count < KEPT_PER_GROUP) {
        group->seqs[group->count] = seq;
    }
    return group->count++ == 0;
}

static uint64_t bits_of(double number)
{
    uint64_t bits = 0;
    memcpy(&bits, &number, sizeof bits);
    return bits;
}

/* The sign and the exponent. */
static uint64_t magnitude_of(double number)
{
    return bits_of(number) >> (DBL_MANT_DIG - 1);
}

static bool is_word(const struct leaf *leaf)
{
    return leaf->size <= sizeof(uint64_t) && leaf->size != 0 && leaf->bit_size == 0;
}

/* Pointers and other words that are no numbers count as their bits. */
static bool read_number(const struct leaf *leaf, const uint8_t *bytes, double *number)
{
    if (value_as_number(leaf, bytes, number)) {
        return true;
    }
    *number = is_word(leaf) ? (double)load_small(bytes, leaf->size) : 0;
    return is_word(leaf);
}

static void count_exactly(struct rare_values *values, struct field_values *field, struct change change)
{
    GHashTable **groups = &field->groups[FACET_EXACT];
    if (*groups != NULL && count_in(field, FACET_EXACT, bits_of(change.number), values->event->seq, change) &&
        (++values->exact_values > ALL_EXACT_VALUES || g_hash_table_size(*groups) > MOST_EXACT_VALUES)) {
        values->exact_values -= g_hash_table_size(*groups);
        g_clear_pointer(groups, g_hash_table_unref);
    }
}

static void add_leaf(const struct leaf *leaf, const uint8_t *before, const uint8_t *after, void *context)
{
    struct rare_values *values = context;
    const uint64_t seq = values->event->seq;
    double number = 0;
    struct field_values *field = read_number(leaf, after, &number) ? field_of(values, leaf) : NULL;
    if (field == NULL) {
        return;
    }
    double earlier = 0;
    const bool has_earlier = field->is_stored && before != NULL && read_number(leaf, before, &earlier);
    const struct change change = {has_earlier ? earlier : NAN, number};
    count_exactly(values, field, change);
    /* In an unsigned field, -1 has the magnitude of many other values. */
    const bool is_all_ones = is_word(leaf) && load_small(after, leaf->size) == UINT64_MAX >> (64 - 8 * leaf->size);
    count_in(field, FACET_MAGNITUDE, is_all_ones ? ALL_ONES : magnitude_of(number), seq, change);
    if (has_earlier) {
        count_in(field, FACET_STEP, magnitude_of(number - earlier), seq, change);
    }
    field->least = number < field->least.value ? (struct extreme){number, seq} : field->least;
    field->most = number > field->most.value ? (struct extreme){number, seq} : field->most;
    field->count++;
}

void rare_values_add(struct rare_values *values, const struct event *event)
{
    if (event_is_access(event)) {
        values->event = event;
        event_visit_decoded(event, VIEW_PLAIN, LEAVES_PER_EVENT, add_leaf, values);
    }
}

/* The thin end of a wide spread of values is rare too, but it surprises nobody. */
static bool stands_alone(GHashTable *groups, enum facet facet, uint64_t key)
{
    if (facet == FACET_EXACT) {
        return g_hash_table_size(groups) <= MOST_STATES;
    }
    for (uint64_t distance = 1; key != ALL_ONES && distance <= LEAST_GAP; distance++) {
        if (g_hash_table_contains(groups, &(uint64_t){key + distance}) ||
            g_hash_table_contains(groups, &(uint64_t){key - distance})) {
            return false;
        }
    }
    return true;
}

static bool is_striking(const struct field_values *field, enum facet facet, const struct value_group *group)
{
    return field->is_stored && group->came_late && group->count <= KEPT_PER_GROUP &&
           group->first.number != group->first.earlier && stands_alone(field->groups[facet], facet, group->key);
}

/* The step back from a striking value is as rare as the step to it, but it is no news. */
static bool is_step_back(const struct field_values *field, const struct value_group *step)
{
    for (enum facet facet = 0; facet < FACET_COUNT; facet++) {
        if (field->groups[facet] == NULL) {
            continue;
        }
        GHashTableIter each;
        g_hash_table_iter_init(&each, field->groups[facet]);
        for (void *item = NULL; g_hash_table_iter_next(&each, &item, NULL);) {
            const struct value_group *group = item;
            if (group->seqs[0] < step->seqs[0] && bits_of(group->first.number) == bits_of(step->first.earlier) &&
                is_striking(field, facet, group)) {
                return true;
            }
        }
    }
    return false;
}

static void list_facet(GArray *list, const struct field_values *field, enum facet facet)
{
    const uint64_t groups = g_hash_table_size(field->groups[facet]);
    GHashTableIter each;
    g_hash_table_iter_init(&each, field->groups[facet]);
    for (void *item = NULL; g_hash_table_iter_next(&each, &item, NULL);) {
        const struct value_group *group = item;
        const bool is_rare = group->count * groups * TIMES_RARER <= field->count;
        const bool is_surprise =
            is_striking(field, facet, group) && !(facet == FACET_STEP && is_step_back(field, group));
        for (unsigned i = 0; is_rare && i < MIN(group->count, KEPT_PER_GROUP); i++) {
            const struct rare_value rare = {group->seqs[i], (double)group->count / (double)field->count,
                                            is_surprise && i == 0};
            g_array_append_val(list, rare);
        }
    }
}

static int rarest_first(const void *first, const void *second)
{
    const struct rare_value *a = first;
    const struct rare_value *b = second;
    return a->share != b->share ? (a->share > b->share) - (a->share < b->share) : compare_numbers(a->seq, b->seq);
}

GArray *rare_values_list(const struct rare_values *values)
{
    GArray *list = g_array_new(FALSE, FALSE, sizeof(struct rare_value));
    for (guint i = 0; i < values->fields->len; i++) {
        const struct field_values *field = values->fields->pdata[i];
        for (enum facet facet = 0; facet < FACET_COUNT; facet++) {
            if (field->groups[facet] != NULL) {
                list_facet(list, field, facet);
            }
        }
        const double share = 1 / (double)field->count;
        const struct rare_value extremes[] = {{field->least.seq, share, false}, {field->most.seq, share, false}};
        g_array_append_vals(list, extremes, field->least.value < field->most.value ? G_N_ELEMENTS(extremes) : 0);
    }
    g_array_sort(list, rarest_first);
    return list;
}
