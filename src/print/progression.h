/*
 * Whether values are predictable from those before them. `log` leaves out only such values: ones that repeat, or that
 * move by the same amount each time. A number that wraps around does not follow, and neither does the next enumerator.
 */
#ifndef ICHNAEA_PRINT_PROGRESSION_H
#define ICHNAEA_PRINT_PROGRESSION_H

#include "trace/model/fields.h"

enum sample_kind {
    SAMPLE_DIGEST, /* of a value that can only repeat */
    SAMPLE_INTEGER,
    SAMPLE_FLOAT,
    SAMPLE_DOUBLE,
};

/* What one access found in one leaf, and what it left there. A long double holds any 64-bit integer exactly. */
struct sample {
    long double before;
    long double after;
    enum sample_kind kind;
};

#define EVENT_MAX_SAMPLES 8U

/* A sample for each leaf of an access, or one digest if it has more leaves than fit. */
struct event_samples {
    unsigned count;
    struct sample of[EVENT_MAX_SAMPLES];
};

/* Whether the leaf is whole bytes that count as one integer: a number, an address, or a word without a type. */
bool leaf_is_integer(const struct leaf *leaf, bool *is_signed);

struct sample sample_of(const struct leaf_values *values);
void event_samples_init(struct event_samples *samples, const struct event *access);

/* Whether `third` is as far from `second` as that is from `first`. */
bool sample_follows(const struct sample *first, const struct sample *second, const struct sample *third);
bool event_samples_follow(const struct event_samples *first, const struct event_samples *second,
                          const struct event_samples *third);

#endif
