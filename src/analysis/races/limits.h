/* What the analysis could not see, in words. */
#ifndef ICHNAEA_ANALYSIS_RACES_LIMITS_H
#define ICHNAEA_ANALYSIS_RACES_LIMITS_H

#include "analysis/races/races.h"

/* Something that may order two accesses and not be in the trace. */
struct caveat {
    const char *cause; /* a word for scripts */
    const char *text;
};

/* A new array of struct caveat, for a race that is only unordered. It is never empty. */
GPtrArray *race_caveats(const struct race_results *results, const struct race *race);

/* Sentences on where a race could have been missed, and how to look there. */
GStrv race_limits(const struct race_results *results);

#endif
