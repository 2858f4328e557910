/* Who touches what, and how often: the output of `ichnaea report`. */
#ifndef ICHNAEA_ANALYSIS_REPORT_H
#define ICHNAEA_ANALYSIS_REPORT_H

#include "analysis/grouping.h"
#include "base/output.h"

/* One of enum grouping, or this. */
enum { REPORT_TREE = GROUP_BY_THREAD + 1, REPORT_VIEW_COUNT };

/* As --by spells it. */
const char *report_view_name(unsigned view);

/* `filter` is the one that the tally was made with. */
void report_write_text(struct output *output, const struct tally *tally, unsigned view,
                       const struct event_filter *filter);
void report_write_json(struct output *output, const struct tally *tally, unsigned view,
                       const struct event_filter *filter);

#endif
