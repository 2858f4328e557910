/*
 * What threads did to each other: fields that several of them write, and updates that were lost. ichnaea-report(1)
 * states what counts as a lost update. The working tables have a fixed size, so between very many live locations a case
 * can be forgotten, but none is reported falsely for that reason.
 */
#ifndef ICHNAEA_ANALYSIS_RACES_H
#define ICHNAEA_ANALYSIS_RACES_H

#include "analysis/field_map.h"

struct shared_field {
    const struct field *field;
    GHashTable *threads; /* a set of struct thread */
    bool all_atomic;
    uint64_t first_seq; /* of the first store by a second thread */
};

struct race_step {
    uint64_t seq;
    const struct thread *thread; /* NULL if the trace does not have this step */
    const struct stack *stack;
    uint64_t value; /* read or written, if the lost update has values */
};

/* The lost updates of one field by one store. The steps are those of the first. */
struct lost_update {
    const struct field *field;
    uint64_t count;
    const struct object *object;
    uint32_t offset;
    uint32_t size;
    bool has_values;
    struct race_step read; /* the same event as `overwrite` if one instruction did both */
    struct race_step lost;
    struct race_step overwrite;
};

struct races;

struct races *races_create(void);
void races_destroy(struct races *races);

/* Takes every access to the objects of interest, in order. */
void races_add(struct races *races, const struct event *access, const struct field_set *fields);

/* New arrays, in order of first occurrence, of structs that `races` owns. */
GPtrArray *races_shared_fields(const struct races *races);
GPtrArray *races_lost_updates(const struct races *races);

#endif
