/* For each event that a page holds, the state of its object: each field's value and last writer, stored as changes. */
#ifndef ICHNAEA_EXPORT_HTML_STATES_H
#define ICHNAEA_EXPORT_HTML_STATES_H

#include "export/html/stack_table.h"

struct states;

/* Writers' stacks are numbered in `stacks`. */
struct states *states_create(struct trace *trace, struct numbering *stacks);
void states_destroy(struct states *states);

/* Asks for the state at this event, which follows those asked for before. Returns its object's number in the page.
 * Once the page has many fields, an object gets only those that are touched, unless one of its events `is_key`. */
unsigned states_request(struct states *states, const struct event *event, bool is_key);
/* Gives the number of the object that event_copy names. False if no state of it was asked for. */
bool states_find(const struct states *states, uint64_t copy, unsigned *number);

/* Replays the trace, and appends the array of objects. */
void states_append_json(GString *out, struct states *states);

#endif
