/* Checking a trace against a policy. */
#ifndef ICHNAEA_ANALYSIS_POLICY_CHECK_H
#define ICHNAEA_ANALYSIS_POLICY_CHECK_H

#include "analysis/targets.h"

/* The accesses from one frame that break one rule. */
struct violation {
    const struct policy_rule *rule;
    const struct frame *frame; /* NULL without a stack */
    const struct access_group *first;
    uint64_t count;
};

/* A warning or an error about a rule. */
struct rule_message {
    const struct policy_rule *rule;
    char *text; /* "line N: " and the rest */
};

struct policy_result {
    struct trace *trace;
    const GPtrArray *rules;
    GArray *violations; /* by rule, then in order of first occurrence */
    GArray *unjudged;   /* a rule_message for each rule that the trace cannot judge */
    GArray *warnings;   /* a rule_message for each rule that allows more than it may seem to */
    /* Some rule is about an object, a field or reads that the trace does not have at all. */
    bool has_inapplicable_rules;
    struct target_set *target_set;
};

/* Fills in `result`, which the rules must outlive. */
void policy_check(struct policy_result *result, struct trace *trace, const GPtrArray *rules);
void policy_result_deinit(struct policy_result *result);

/* Each violation of the rule, or of every rule if it is NULL, with its first event and stack. */
void policy_result_append_violations(GString *out, const struct policy_result *result, const struct policy_rule *rule,
                                     bool colour);
/* Every violation, then a closing line. */
void policy_result_append_text(GString *out, const struct policy_result *result, bool colour);
/* The members "rules", "violations", "unjudged" and "warnings" of an open object. */
void policy_result_append_json(GString *out, const struct policy_result *result);

#endif
