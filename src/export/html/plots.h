/* Each numeric field's values, in a bounded number of points that keep the extremes. */
#ifndef ICHNAEA_EXPORT_HTML_PLOTS_H
#define ICHNAEA_EXPORT_HTML_PLOTS_H

#include "export/decoded.h"

void plots_init(struct series_set *plots);
void plots_deinit(struct series_set *plots);
/* True if the event has a value that stands out from its field's earlier ones. */
bool plots_add(struct series_set *plots, const struct event *event);
/* The members "plots" and "morePlots" of an open object. */
void plots_append_json(GString *out, const struct series_set *plots);

#endif
