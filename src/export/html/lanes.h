/* The timeline's lanes: one for each thread, with counts of all its events in a fixed number of bins. */
#ifndef ICHNAEA_EXPORT_HTML_LANES_H
#define ICHNAEA_EXPORT_HTML_LANES_H

#include "analysis/tally.h"

struct lanes;

/* The bins span the tally's events. */
struct lanes *lanes_create(const struct tally *tally);
void lanes_destroy(struct lanes *lanes);

/* Counts the event, and returns its lane. Threads beyond the limit share the last lane. */
unsigned lanes_add(struct lanes *lanes, const struct event *event);

/* The members "first", "last", "binCount" and "lanes" of an open object. */
void lanes_append_json(GString *out, const struct lanes *lanes, bool with_bins);

#endif
