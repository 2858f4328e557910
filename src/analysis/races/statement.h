/* What the source says of an access. An atomic load or store is an ordinary move, so often nothing else can tell. */
#ifndef ICHNAEA_ANALYSIS_RACES_STATEMENT_H
#define ICHNAEA_ANALYSIS_RACES_STATEMENT_H

#include "trace/model/trace.h"

struct statement {
    bool is_known;
    bool is_atomic;  /* the variable is the operand of an atomic operation, or may be */
    bool is_relaxed; /* only relaxed order is asked for, and no fence is near */
    bool counts;     /* an atomic operation adds or subtracts */
    bool assigns;    /* the line has an assignment that no call or macro encloses */
    bool has_macro;  /* something in capitals is called */
};

/* `variable` is the last identifier in the name of what was accessed, or "". */
struct statement statement_read(struct trace *trace, const struct frame *frame, const char *variable);

#endif
