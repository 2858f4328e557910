/* Differences between two recordings that come from how they were made, and not from what the programs did. */
#ifndef ICHNAEA_ANALYSIS_MISMATCHES_H
#define ICHNAEA_ANALYSIS_MISMATCHES_H

#include "trace/model/trace.h"

/* Returns an array that owns a sentence for each. */
GPtrArray *mismatches_between(const struct trace *good, const struct trace *bad);

#endif
