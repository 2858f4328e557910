/* The tightest policy that a trace satisfies. */
#ifndef ICHNAEA_ANALYSIS_LEARN_H
#define ICHNAEA_ANALYSIS_LEARN_H

#include "trace/model/trace.h"

/* Appends a policy file: rules for each object, and for each field that fewer functions touch than what holds it.
 * It warns of what the trace hides from it. False, with an error, if the trace can judge no rule. */
bool policy_learn(GString *out, struct trace *trace, GError **error);

#endif
