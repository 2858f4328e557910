/* What the user's options left out of a recording, which keeps even a complete trace from proving a policy. */
#ifndef ICHNAEA_ANALYSIS_COVERAGE_H
#define ICHNAEA_ANALYSIS_COVERAGE_H

#include "analysis/policy.h"
#include "analysis/region.h"

/* The `record` option that left some accesses of this sort out of the trace, or NULL. */
const char *access_hidden_by(const struct trace *trace, enum policy_access access);

/* Each of these returns a clause on what is missing and how to record it, or NULL if nothing is. */

/* Missing periods of the run. */
const char *time_gap(const struct trace *trace);
/* Missing accesses under ignored functions, unless `rule`, which may be NULL, allows everything under those. */
const char *ignore_gap(const struct trace *trace, const struct policy_rule *rule);
/* Missing objects of this one's class, or missing bytes of the region. `largest_size` is that of the largest object of
 * its class. */
const char *object_gap(const struct trace *trace, const struct object *object, uint32_t largest_size,
                       const struct region *region);

#endif
