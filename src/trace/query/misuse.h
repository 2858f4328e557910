/* The misuse of heap blocks in a trace, with the events of one kind, from one stack and on alike blocks taken as one.
 */
#ifndef ICHNAEA_TRACE_QUERY_MISUSE_H
#define ICHNAEA_TRACE_QUERY_MISUSE_H

#include "trace/model/trace.h"

struct misuse {
    enum misuse_kind kind;
    uint64_t count;
    uint64_t first_seq;
    /* The rest is about the first event. */
    enum event_kind event_kind;
    uint16_t via;
    const struct object *object;
    const struct stack *stack;
    /* What it and the others touched of that object, which they may have done in pieces. */
    int64_t start;
    int64_t end;
};

/* An array of struct misuse, in the order of their first events. It is empty unless the trace is from --misuse. */
GArray *misuse_find(struct trace *trace);
/* The same for a trace of any kind. */
GArray *misuse_find_in_any(struct trace *trace);

/* Whether the event is a misuse, and not perhaps a vector that libc loaded for the sake of a neighbour. */
bool misuse_is_certain(const struct trace *trace, const struct event *event);

/* As in JSON: "overrun", "use after free" or "double free". */
const char *misuse_kind_name(enum misuse_kind kind);

#endif
