/* The parts of `info` that `record` and `check` also print. Whole lines, safe for a terminal. */
#ifndef ICHNAEA_PRINT_SUMMARY_TEXT_H
#define ICHNAEA_PRINT_SUMMARY_TEXT_H

#include "trace/model/trace.h"

/* An indented line for each object name, at most `limit`: its accesses, or "watched, never touched". */
void summary_append_objects(GString *out, const struct trace *trace, size_t limit, bool colour);
/* Complete or not and verified or not, then each reason, unverified part and notice. */
void summary_append_verdict(GString *out, const struct trace *trace, bool colour);
void summary_append_notices(GString *out, const struct trace *trace);

#endif
