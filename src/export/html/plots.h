/* The values of each numeric field of each object, in a bounded number of points that keep the extremes. */
#ifndef ICHNAEA_EXPORT_HTML_PLOTS_H
#define ICHNAEA_EXPORT_HTML_PLOTS_H

#include "export/html/states.h"

struct plots;

struct plots *plots_create(void);
void plots_destroy(struct plots *plots);
void plots_add(struct plots *plots, const struct event *event);
/* The members "plots" and "morePlots" of an open object. Only the objects that `states` has are plotted. */
void plots_append_json(GString *out, const struct plots *plots, const struct states *states);

#endif
