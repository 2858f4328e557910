/* Fields that several threads write. The working table has a fixed size, so among very many live locations a case can
 * be forgotten, but none is reported falsely for that reason. */
#ifndef ICHNAEA_ANALYSIS_RACES_SHARED_FIELDS_H
#define ICHNAEA_ANALYSIS_RACES_SHARED_FIELDS_H

#include "analysis/field_map.h"

struct shared_field {
    const struct field *field;
    GHashTable *threads; /* a set of struct thread */
    bool all_atomic;
    uint64_t first_seq; /* of the first store by a second thread */
};

struct shared_fields;

struct shared_fields *shared_fields_create(void);
void shared_fields_destroy(struct shared_fields *shared);

void shared_fields_add(struct shared_fields *shared, const struct event *store, const struct field_set *fields);

/* Of struct shared_field, in order of first occurrence. */
const GPtrArray *shared_fields_list(const struct shared_fields *shared);

#endif
