/*
 * Finds the accesses whose value is rare for their field. Alike fields of alike objects count as one. A value may be
 * rare in three ways: by itself, by its sign and magnitude, or by how far it lies from the value that it replaced.
 */
#ifndef ICHNAEA_EXPORT_HTML_RARE_VALUES_H
#define ICHNAEA_EXPORT_HTML_RARE_VALUES_H

#include "trace/model/event.h"

struct rare_value {
    uint64_t seq;
    double share;     /* of the field's accesses that were like this one */
    bool is_surprise; /* it is the first of only a few stores, all late, that are far from the usual ones */
};

struct rare_values;

struct rare_values *rare_values_create(void);
void rare_values_destroy(struct rare_values *values);

void rare_values_add(struct rare_values *values, const struct event *event);

/* A new array of struct rare_value, with the rarest first. It also has each field's least and greatest value. An event
 * may be in it more than once. */
GArray *rare_values_list(const struct rare_values *values);

#endif
