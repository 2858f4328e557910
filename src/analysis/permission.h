/* Whether a rule allows the accesses that one stack made. */
#ifndef ICHNAEA_ANALYSIS_PERMISSION_H
#define ICHNAEA_ANALYSIS_PERMISSION_H

#include "analysis/policy.h"
#include "trace/model/trace.h"

enum permission {
    PERMISSION_GRANTED,
    PERMISSION_GRANTED_TO_LIBRARY, /* the rule names the library's function, and not the user's that called it */
    PERMISSION_DENIED,
    PERMISSION_STACK_CUT,  /* the answer depends on frames that were not kept */
    PERMISSION_NO_SYMBOLS, /* the answer depends on a name or a source file that the trace lacks */
};

enum permission permission_of(const struct trace *trace, const struct policy_rule *rule, const struct stack *stack);

/* The frame that an access belongs to: the user's own, else the innermost outside libc, else the innermost. NULL for an
 * empty stack. */
const struct frame *responsible_frame(const struct stack *stack);

/* Whether the stack may have been cut before it reached the user's code. */
bool caller_is_unknown(const struct trace *trace, const struct stack *stack);

#endif
