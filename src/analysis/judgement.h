/* Holding a trace to a policy. */
#ifndef ICHNAEA_ANALYSIS_JUDGEMENT_H
#define ICHNAEA_ANALYSIS_JUDGEMENT_H

#include "analysis/witness.h"

struct violation {
    const struct policy_rule *rule;
    const struct sighting *sighting;
};

struct judgement {
    struct trace *trace;
    const GPtrArray *rules;
    GArray *violations;  /* by rule, then in order of first occurrence */
    GPtrArray *unjudged; /* for each rule that the trace cannot judge, "line N: " and why */
    struct witness *witness;
};

/* The rules must outlive it. */
void judgement_init(struct judgement *judgement, struct trace *trace, const GPtrArray *rules);
void judgement_deinit(struct judgement *judgement);

/* Each violation with its first event and stack, then a closing line. `policy` is the file's name. */
void judgement_append_text(GString *out, const struct judgement *judgement, const char *policy, bool colour);
/* The members "rules", "violations" and "unjudged" of an open object. */
void judgement_append_json(GString *out, const struct judgement *judgement);

#endif
