/* Events as `log --json` prints them. */
#ifndef ICHNAEA_PRINT_EVENT_JSON_H
#define ICHNAEA_PRINT_EVENT_JSON_H

#include "trace/model/trace.h"

/* One JSON object, with no newline. */
void event_append_json(GString *out, struct trace *trace, const struct event *event);
/* An array of frames. */
void stack_append_json(GString *out, struct trace *trace, const struct stack *stack);
/* The members that a mark, probe, kernel, call, return, syscall or signal adds to an open object. */
void event_append_detail_json(GString *out, struct trace *trace, const struct event *event);
/* For any other event: an access's flags and locks, a watch's type, or the cause of an unwatch. */
void event_append_notes_json(GString *out, const struct trace *trace, const struct event *event);
/* The key `goroutine`, if the event is of a Go program. */
void event_append_goroutine_json(GString *out, const struct event *event);

#endif
