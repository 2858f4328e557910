/* Who really touched the targets that a policy names. Checking a policy and learning one both rest on this. */
#ifndef ICHNAEA_ANALYSIS_WITNESS_H
#define ICHNAEA_ANALYSIS_WITNESS_H

#include "analysis/policy.h"
#include "trace/model/trace.h"

/* The accesses to one target from one stack. */
struct sighting {
    const struct stack *stack;
    uint16_t via; /* of the first */
    uint64_t count;
    uint64_t first_seq; /* 0 under --count */
};

struct target {
    char *name;
    const char *gap; /* why the trace may lack accesses to this target in particular, or NULL */
    GPtrArray *sightings[POLICY_ACCESS_COUNT]; /* in order of first occurrence; an update is in both */
    GHashTable *by_stack[POLICY_ACCESS_COUNT];
};

struct witness;

struct witness *witness_create(struct trace *trace);
void witness_destroy(struct witness *witness);

/* The witness owns the result. NULL, with an error, if the trace has no such object or field. */
const struct target *witness_add_target(struct witness *witness, const char *name, GError **error);

/* Reads the trace, once all targets are added. */
void witness_observe(struct witness *witness);

/* One object of each class that has any, in order. */
const GPtrArray *witness_examples(const struct witness *witness);

#endif
