/* Printing the details of events that are not accesses: probes, calls, returns, system calls and the rest. */
#ifndef ICHNAEA_PRINT_ARGUMENTS_H
#define ICHNAEA_PRINT_ARGUMENTS_H

#include "print/passed_value.h"

/* For an event of a kind from EVENT_MARK on: `push(queue=&jobs, n=3)`. Safe for a terminal. */
void event_append_detail_text(GString *out, struct trace *trace, const struct event *event);

/* The keys of the arguments, or of the result, for a JSON object that is open. */
void event_append_arguments_json(GString *out, struct trace *trace, const struct event *event);
void event_append_result_json(GString *out, struct trace *trace, const struct event *event);

#endif
