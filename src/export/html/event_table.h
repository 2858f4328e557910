/* The events that a page holds, and the sets of fields that they touch. */
#ifndef ICHNAEA_EXPORT_HTML_EVENT_TABLE_H
#define ICHNAEA_EXPORT_HTML_EVENT_TABLE_H

#include "analysis/tally.h"
#include "export/html/states.h"

struct event_table {
    const struct tally *tally;
    struct numbering *stacks;
    struct states *states;
    struct numbering field_sets;
};

void event_table_init(struct event_table *table, const struct tally *tally, struct numbering *stacks,
                      struct states *states);
void event_table_deinit(struct event_table *table);

/* One element of the array of events. `is_key` is as for states_request. */
void event_table_append_event(GString *out, struct event_table *table, const struct event *event, unsigned lane,
                              bool is_key);
/* The members "fieldSets" and "fields" of an open object. Call it after the last event. */
void event_table_append_fields(GString *out, const struct event_table *table);

#endif
