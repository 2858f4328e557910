/* Who really touched the targets that a policy names. Checking a policy and learning one both rest on this. */
#ifndef ICHNAEA_ANALYSIS_WITNESS_H
#define ICHNAEA_ANALYSIS_WITNESS_H

#include "analysis/policy.h"
#include "trace/trace.h"

/* The accesses to one target from one frame. */
struct sighting {
    const struct frame *frame; /* the innermost outside libc, else the innermost; NULL without a stack */
    bool caller_unknown;       /* the stack was cut before it left libc */
    uint64_t count;
    uint64_t first_seq; /* 0 under --count */
    const struct stack *first_stack;
};

struct target {
    char *name;
    GPtrArray *sightings[POLICY_ACCESS_COUNT]; /* in order of first occurrence; an update is in both */
    GHashTable *by_frame[POLICY_ACCESS_COUNT];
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

/* The `record` option that left some accesses of this sort out of the trace, or NULL. */
const char *access_hidden_by(const struct trace *trace, enum policy_access access);

#endif
