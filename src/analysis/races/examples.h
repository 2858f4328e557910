/* The analysis keeps no events, so those that a race is shown by are read again. */
#ifndef ICHNAEA_ANALYSIS_RACES_EXAMPLES_H
#define ICHNAEA_ANALYSIS_RACES_EXAMPLES_H

#include "analysis/races/table.h"

struct example {
    const struct race *race;
    const struct race_access *access;
    const struct thread *thread; /* these three are NULL or 0 if the event can no longer be read */
    char *text;
    uint64_t seq;
};

typedef void example_printer(GString *out, struct trace *trace, const struct event *event, const void *context);

/* A new array with two struct example for each race: its first access, and its second. `print` may be NULL. */
GArray *examples_read(struct trace *trace, const GPtrArray *races, example_printer *print, const void *context);

#endif
