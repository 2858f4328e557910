/* Which of the bytes that a string routine loads are part of its data. In doubt it takes too few. */
#ifndef ICHNAEA_ANALYSIS_RACES_MEANT_BYTES_H
#define ICHNAEA_ANALYSIS_RACES_MEANT_BYTES_H

#include "trace/model/event.h"

struct byte_range {
    uint32_t offset; /* in the object */
    uint32_t size;
};

/* One thread's reads within one call of such a routine. Starts zeroed. */
struct string_scan {
    const struct stack *stack; /* of the first */
    uint64_t start;
    uint64_t end;
    bool has_ended;
};

/* For a read with TRAIT_SEARCHES. The range may be empty. */
struct byte_range meant_bytes(struct string_scan *scan, const struct event *read);

#endif
