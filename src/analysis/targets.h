/* The stacks that accessed each target of a policy. Both checking a policy and learning one use this. */
#ifndef ICHNAEA_ANALYSIS_TARGETS_H
#define ICHNAEA_ANALYSIS_TARGETS_H

#include "analysis/policy.h"
#include "trace/model/trace.h"

/* The accesses to one target from one stack. */
struct access_group {
    const struct stack *stack;
    uint16_t via; /* of the first */
    uint64_t count;
    uint64_t first_seq; /* 0 under --count */
};

struct target {
    char *name;
    const char *gap; /* why the trace may lack accesses to this target in particular, or NULL */
    GPtrArray *access_groups[POLICY_ACCESS_COUNT]; /* in order of first occurrence; an update is in both */
    GHashTable *by_stack[POLICY_ACCESS_COUNT];
};

struct target_set;

struct target_set *target_set_create(struct trace *trace);
void target_set_destroy(struct target_set *target_set);

/* The set owns the result. NULL, with an error, if the trace has no such object or field. */
const struct target *target_set_add(struct target_set *target_set, const char *name, GError **error);

/* Reads the trace, once all targets are added. */
void target_set_count_accesses(struct target_set *target_set);

/* One object of each class that has any, in order. */
const GPtrArray *target_set_examples(const struct target_set *target_set);

#endif
