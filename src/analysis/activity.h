/* A tally's probes, calls, I/O, kernel events, marks and signals, summed by name and site. */
#ifndef ICHNAEA_ANALYSIS_ACTIVITY_H
#define ICHNAEA_ANALYSIS_ACTIVITY_H

#include "analysis/tally.h"

/* A table, or nothing if there are no such events. */
void activity_append_text(GString *out, const struct tally *tally, bool colour);
/* An array. */
void activity_append_json(GString *out, const struct tally *tally);

#endif
