/* Which lock guards each field, and the accesses that lack it, for `report --by field`. */
#ifndef ICHNAEA_ANALYSIS_RACES_GUARDS_H
#define ICHNAEA_ANALYSIS_RACES_GUARDS_H

#include "analysis/races/races.h"

struct guards;

/* Reads the accesses that pass the filter. NULL for a trace without --locks. */
struct guards *guards_find(const struct race_results *results, struct field_map *fields,
                           const struct event_filter *filter);
void guards_destroy(struct guards *guards);

/* A line for the field and one for each site that lacks its lock; nothing if it has neither a lock nor a race. */
void guards_append_text(GString *out, const struct guards *guards, const struct field *field, bool colour);
/* The members "guard", "guarded" and "unguarded" of an open object. */
void guards_append_json(GString *out, const struct guards *guards, const struct field *field);

#endif
