/* The arguments and results of probes, calls and system calls. */
#ifndef ICHNAEA_TRACE_ARGUMENTS_H
#define ICHNAEA_TRACE_ARGUMENTS_H

#include "trace/value.h"

/* What is known about an argument, or NULL. */
const struct parameter *event_parameter(const struct event *event, uint32_t index);
bool event_argument_is_signed(const struct event *event, uint32_t index);

/* A register as a leaf of that type, which is a scalar. */
static inline struct leaf register_leaf(const struct type *type)
{
    return (struct leaf){.path = "", .type = type, .size = MIN(type->size, sizeof(uint64_t))};
}

/* What an event of a kind from EVENT_MARK on says: `push(queue=&jobs, n=3)`. Safe for a terminal. */
void event_append_detail_text(GString *out, struct trace *trace, const struct event *event);

#endif
