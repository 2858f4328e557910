/* Holding a trace to a policy. */
#ifndef ICHNAEA_ANALYSIS_JUDGEMENT_H
#define ICHNAEA_ANALYSIS_JUDGEMENT_H

#include "analysis/witness.h"

/* The accesses from one frame that break one rule. */
struct violation {
    const struct policy_rule *rule;
    const struct frame *frame; /* NULL without a stack */
    const struct sighting *first;
    uint64_t count;
};

/* Something to say about a rule. */
struct rule_remark {
    const struct policy_rule *rule;
    char *text; /* "line N: " and the rest */
};

struct judgement {
    struct trace *trace;
    const GPtrArray *rules;
    GArray *violations; /* by rule, then in order of first occurrence */
    GArray *unjudged;   /* a rule_remark for each rule that the trace cannot judge */
    GArray *warnings;   /* a rule_remark for each that allows more than it may seem to */
    bool has_misfits;   /* some rule is unjudged because it is about something that the trace does not have at all */
    struct witness *witness;
};

/* The rules must outlive it. */
void judgement_init(struct judgement *judgement, struct trace *trace, const GPtrArray *rules);
void judgement_deinit(struct judgement *judgement);

/* Each violation with its first event and stack, then a closing line. */
void judgement_append_text(GString *out, const struct judgement *judgement, bool colour);
/* The members "rules", "violations", "unjudged" and "warnings" of an open object. */
void judgement_append_json(GString *out, const struct judgement *judgement);

#endif
