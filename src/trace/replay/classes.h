/*
 * From a raw trace's classes to rows of the trace's table, with their types.
 *
 * A class of heap blocks has a row for each type that its blocks turn out to have.
 */
#ifndef ICHNAEA_TRACE_REPLAY_CLASSES_H
#define ICHNAEA_TRACE_REPLAY_CLASSES_H

#include "trace/replay/catalog.h"

/* A class, with what it was found from. */
struct raw_class {
    struct object_class class;
    uint32_t id; /* 0 if the trace does not describe it */
    uint32_t first_size;
    uint32_t first_stack;
};

/* Whether the record's stack, if it has one, is that of the object's start. */
static inline bool record_has_first_stack(const struct object_record *record)
{
    return record->step == STEP_WATCH || record->step == STEP_RESTATE;
}

struct classes *classes_create(struct catalog *catalog);
void classes_destroy(struct classes *classes);

/* `record` is the first of an object of that class, or NULL. Its size and its stack help to find the type. */
const struct object_class *classes_get(struct classes *classes, uint32_t id, const struct object_record *record);

/* The same, but it adds a row even if that now looks like an earlier one for want of debug info. */
void classes_add_row(struct classes *classes, uint32_t id, const struct object_record *record);

/* The struct that the objects of a class are members of, as for `--type conn.hits` or `-w 'conn->hits'`. */
struct enclosing_struct {
    const struct type *type; /* NULL if they are none, or it is unknown */
    uint32_t offset;         /* of the object in it */
    uint32_t name_length;    /* of the part of the class's name that stands for it, or for the pointer to it */
};

/* It may read all the debug info. */
struct enclosing_struct classes_find_enclosing(struct classes *classes, const struct object_class *class);

#endif
