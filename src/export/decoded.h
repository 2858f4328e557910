/* The typed values that an event carries. */
#ifndef ICHNAEA_EXPORT_DECODED_H
#define ICHNAEA_EXPORT_DECODED_H

#include "print/value.h"

/* `before` is NULL for a watch. Both point at the leaf's first byte. */
typedef void decoded_visitor(const struct leaf *leaf, const uint8_t *before, const uint8_t *after, void *context);

/* Visits at most `limit` of the leaves that an access or a watch has values for; false if there were more. The bytes
 * of an untyped object are one leaf, with a path such as "+16" unless they are the whole object. */
bool event_visit_decoded(const struct event *event, enum field_view view, unsigned limit, decoded_visitor *visit,
                         void *context);

struct sole_value {
    struct leaf leaf;         /* without its path */
    const uint8_t *values[2]; /* before and after; either may be NULL */
    uint8_t copies[2][LARGEST_VALUE];
};

/* False unless the event is about exactly one leaf. Of bitfields that share its bytes, those that changed count. */
bool event_sole_value(const struct event *event, struct sole_value *sole);

/* Values over time belong to one field of one copy of an object. */
struct series {
    uint64_t copy;
    uint64_t bits; /* where the field is */
    uint32_t offset;
    uint32_t size;
    char *name; /* "config.timeout"; with " #ID" or " in PID" where that is needed to tell it from an earlier one */
    bool has_value;
    double value;
    void *data; /* the caller's */
};

struct series_set {
    GPtrArray *list;
    GHashTable *by_place;
    GHashTable *names;
    unsigned limit;
    bool overflowed; /* some accessed field has no series, because of `limit` */
};

/* Called with the new value in `series`. */
typedef void series_visitor(struct series *series, const struct event *event, void *context);

void series_set_init(struct series_set *set, unsigned limit);
void series_set_deinit(struct series_set *set);
/* Visits each numeric field that the event shows for the first time, or with another value than the last. */
void series_set_add(struct series_set *set, const struct event *event, series_visitor *visit, void *context);

#endif
