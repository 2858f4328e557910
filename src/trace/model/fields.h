/* An object's bytes as typed fields. */
#ifndef ICHNAEA_TRACE_MODEL_FIELDS_H
#define ICHNAEA_TRACE_MODEL_FIELDS_H

#include "trace/model/trace.h"

/* A scalar, a char array (one leaf, shown as a string), or the bytes of an object without a type. */
struct leaf {
    const char *path;        /* "limits[2].max"; "" for the object itself. Valid during the visit */
    const struct type *type; /* NULL without debug info */
    uint32_t offset;         /* in the object */
    uint32_t size;
    uint16_t bit_offset;
    uint16_t bit_size; /* 0 unless it is a bitfield */
};

/* Return false to stop. */
typedef bool leaf_visitor(const struct leaf *leaf, void *context);

/* Visits, in order, the leaves that overlap a range; of a union, the member that fits the range best. Padding is
 * skipped. An object without a type is one leaf. False if the visitor stopped it. */
bool object_visit_leaves(const struct object *object, uint32_t offset, uint32_t size, leaf_visitor *visit,
                         void *context);
/* The same, with every member of each union. */
bool object_visit_variants(const struct object *object, uint32_t offset, uint32_t size, leaf_visitor *visit,
                           void *context);
/* The whole object, with every member of each union. */
bool object_visit_all_leaves(const struct object *object, leaf_visitor *visit, void *context);

/* Appends the path of the innermost field that holds the whole range or, if none does, of the first that it touches.
 * False, appending nothing, for a scalar or untyped object and for padding. Not escaped. */
bool object_append_field(GString *out, const struct object *object, uint32_t offset, uint32_t size);
/* The same for an access: among bitfields that share its bytes, it picks one that changed. */
bool event_append_field(GString *out, const struct event *event);

/* Whether `path` is the field that `pattern` (a path or a glob) names, or lies inside it. */
bool field_is_within(const char *path, const char *pattern);

/* The same for a leaf that an access touches. The pattern may start with the object's name, or name one character. */
bool leaf_is_in_field(const struct leaf *leaf, const struct event *event, const char *pattern);

/* The same for any of a list of patterns that ends with NULL. */
static inline bool leaf_is_in_fields(const struct leaf *leaf, const struct event *event, const char *const *patterns)
{
    while (*patterns != NULL && !leaf_is_in_field(leaf, event, *patterns)) {
        patterns++;
    }
    return *patterns != NULL;
}

static inline bool leaf_is_scalar(const struct leaf *leaf)
{
    return leaf->type != NULL && leaf->type->kind != TYPE_ARRAY && leaf->size <= LARGEST_SCALAR;
}

/* What an event says that a leaf held. The pointers are to the first byte of `part`, or NULL as in the event. */
struct leaf_values {
    struct leaf part;
    const uint8_t *before;
    const uint8_t *after;
    const uint8_t *loaded;
    uint8_t completed[3][LARGEST_SCALAR];
};

/* A scalar that is only partly covered is completed from the event's adjacent bytes, or else is narrowed to the bytes
 * that were kept and loses its type. False if none were kept. */
bool leaf_values_init(struct leaf_values *values, const struct leaf *leaf, const struct event *event);
/* Whether a store changed any of the leaf's bits, or may have because its values were not kept. */
bool event_changes_leaf(const struct event *event, const struct leaf *leaf);
/* `before` and `after` point at the leaf's first byte. */
bool leaf_differs(const struct leaf *leaf, const uint8_t *before, const uint8_t *after);

#endif
