/* The result of `ichnaea check` as a JUnit report, which is the XML that CI servers read. */
#ifndef ICHNAEA_EXPORT_JUNIT_H
#define ICHNAEA_EXPORT_JUNIT_H

#include "analysis/policy_check.h"

/* `name` is the trace's. `policy` is NULL if no policy was checked, and `misuse` is from misuse_find. */
void junit_append_report(GString *out, const struct trace *trace, const char *name, const struct policy_result *policy,
                         const GArray *misuse);

#endif
