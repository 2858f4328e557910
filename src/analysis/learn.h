/* The tightest policy that a trace satisfies. */
#ifndef ICHNAEA_ANALYSIS_LEARN_H
#define ICHNAEA_ANALYSIS_LEARN_H

#include "trace/model/trace.h"

/* Appends a policy file: rules for each object, and for each field that fewer functions touch than touch its parent. It
 * warns of accesses that the trace may lack. False, with an error, if the trace can judge no rule. */
bool policy_learn(GString *out, struct trace *trace, GError **error);

#endif
