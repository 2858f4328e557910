/* An object's bytes as typed fields. */
#ifndef ICHNAEA_TRACE_MODEL_FIELDS_H
#define ICHNAEA_TRACE_MODEL_FIELDS_H

#include "trace/model/trace.h"

enum field_view {
    VIEW_LAYOUT, /* for scripts: members as the debug info has them, "_M_elems[2]" */
    VIEW_PLAIN,  /* for people: a library's type as what it stands for, "[2]", and an array of bytes as one leaf */
};

/* An enum with fields, an optional or a container is read as one value up to this size. */
#define LARGEST_VALUE 64U
/* Where a ROLE_MEASURED_POINTER has its length. */
#define MEASURED_SHIFT 56U

/* The value of a ROLE_COUNT that cannot be worked out. */
#define UNKNOWN_COUNT UINT64_MAX

/* A scalar, an array of characters or bytes, a small enum with fields, or bytes without a type. */
struct leaf {
    const char *path;        /* "limits[2].max"; "" for the object itself. Valid during the visit */
    const struct type *type; /* NULL if it has none */
    uint64_t address;        /* 0 if the object has none */
    uint32_t offset;         /* in the object */
    uint32_t size;
    uint16_t bit_offset;
    uint16_t bit_size; /* 0 unless it is a bitfield */
    bool is_plain;     /* it is of VIEW_PLAIN */
    bool is_tag;       /* it is only the tag of its type, a ROLE_VARIANTS */
    bool is_outside;   /* it is bytes before or after those that the object's type describes */
    bool is_binary;    /* it is an array that an event fills with something other than text */
};

static inline enum type_kind leaf_kind(const struct leaf *leaf)
{
    return leaf->type != NULL ? leaf->type->kind : TYPE_OPAQUE;
}

/* Return false to stop. */
typedef bool leaf_visitor(const struct leaf *leaf, void *context);

enum leaf_choice {
    LEAVES_BEST,  /* of a union, the member that fits the range best */
    LEAVES_ALL,   /* every member of a union; and without an event, every variant */
    LEAVES_WHOLE, /* every member of a union; but what a tag governs is one leaf, or else only its tag */
};

struct leaf_query {
    const struct object *object;
    uint32_t offset;
    uint32_t size;
    enum field_view view;
    enum leaf_choice choice;
    const struct event *event; /* its values select among variants; may be NULL */
    bool by_element;           /* even in VIEW_PLAIN, each of an array's bytes is a leaf */
    bool with_outside;         /* also visit the bytes that lie outside the object's type */
};

/* Visits, in order, the leaves that overlap the range. Padding is skipped. An object without a type is one leaf. False
 * if the visitor stopped it. */
bool leaves_visit(const struct leaf_query *query, leaf_visitor *visit, void *context);

/* The same in VIEW_LAYOUT, without values. */
static inline bool object_visit_leaves(const struct object *object, uint32_t offset, uint32_t size, leaf_visitor *visit,
                                       void *context)
{
    return leaves_visit(&(struct leaf_query){.object = object, .offset = offset, .size = size}, visit, context);
}

/* The same for the bytes that an event has values for. */
static inline bool event_visit_leaves(const struct event *event, enum field_view view, leaf_visitor *visit,
                                      void *context)
{
    const struct leaf_query query = {.object = event->object,
                                     .offset = event->offset,
                                     .size = event->kept,
                                     .view = view,
                                     .event = event,
                                     .with_outside = view == VIEW_PLAIN};
    return leaves_visit(&query, visit, context);
}

/* Visits all that must be known to read the range, in no order: the values that overlap it, and their tags. */
bool object_visit_context(const struct object *object, uint32_t offset, uint32_t size, leaf_visitor *visit,
                          void *context);

/* As for an allocation of several structs. */
static inline bool object_is_array_of_type(const struct object *object)
{
    const struct type *type = object->class->type;
    return type != NULL && type->size > 0 && object->size / 2 >= type->size && !type_is_open_ended(type) &&
           type->role != ROLE_SLICE;
}

static inline bool path_part_ends(char next)
{
    return next == '\0' || next == '.' || next == '[' || next == '(';
}

/* What goes between an object's name and a path. */
static inline const char *path_separator(const char *path)
{
    return path_part_ends(path[0]) || path[0] == '+' ? "" : ".";
}

/* Appends the path of the innermost field that holds the whole range or, if none does, of the first that it touches.
 * False, appending nothing, for a scalar or untyped object and for padding. Not escaped. */
bool object_append_field(GString *out, const struct object *object, uint32_t offset, uint32_t size,
                         enum field_view view);
/* The same for an access: among bitfields that share its bytes, it picks one that changed. */
bool event_append_field(GString *out, const struct event *event, enum field_view view);

/* "[3]", "[3..5]" or "(4:6)", for a range of the object that lies in a leaf which is an array. */
void leaf_append_indices(GString *out, const struct leaf *array, uint32_t offset, uint32_t size);

/* Whether the leaf can only be read whole. */
static inline bool leaf_is_one_value(const struct leaf *leaf)
{
    return leaf->type != NULL && (leaf->type->kind != TYPE_ARRAY || leaf->type->role == ROLE_SHORT_TEXT) &&
           leaf->size <= (leaf->type->has_tags ? LARGEST_VALUE : LARGEST_SCALAR);
}

/* What an event says that a leaf held. The pointers are to the first byte of `part`, or NULL as in the event. */
struct leaf_values {
    struct leaf part;
    const uint8_t *before;
    const uint8_t *after;
    const uint8_t *loaded;
    uint8_t completed[3][LARGEST_VALUE];
};

/* A value that is only partly covered is completed from the event's adjacent bytes, or else is narrowed to the bytes
 * that were kept and loses its type. False if none were kept. In VIEW_PLAIN, the end of a vector becomes a count. */
bool leaf_values_init(struct leaf_values *values, const struct leaf *leaf, const struct event *event);
/* The same, but always narrowed. */
bool leaf_values_init_bytes(struct leaf_values *values, const struct leaf *leaf, const struct event *event);
/* Whether a store changed any of the leaf's bits, or may have because its values were not kept. */
bool event_changes_leaf(const struct event *event, const struct leaf *leaf);
/* `before` and `after` point at the leaf's first byte. */
bool leaf_differs(const struct leaf *leaf, const uint8_t *before, const uint8_t *after);

/* Zeros at the end do not count. Unless `strictly`, text may be empty, and may have terminators and a few other bytes
 * within it. */
bool bytes_are_text(const uint8_t *bytes, size_t size, bool strictly);

#endif
