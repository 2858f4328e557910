/* What a page says about the trace as a whole: the verdict, the heat map and the other events' totals. */
#ifndef ICHNAEA_EXPORT_HTML_TOTALS_H
#define ICHNAEA_EXPORT_HTML_TOTALS_H

#include "analysis/tally.h"

/* Members of an open object. `input` is the trace's path. */
void totals_append_json(GString *out, const struct tally *tally, const char *input);

#endif
