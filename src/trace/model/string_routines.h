/* Recognising accesses by libc's memory and string routines, which work in pieces of the vector size. */
#ifndef ICHNAEA_TRACE_MODEL_STRING_ROUTINES_H
#define ICHNAEA_TRACE_MODEL_STRING_ROUTINES_H

#include "trace/model/event.h"

/* The routine that the innermost frame is in, by the name that people call: "memcpy". NULL if it is in none. */
const char *stack_string_routine(const struct stack *stack);

/* How much of what an instruction loads is meant. Routines that search load whole vectors, past the end of the data. */
enum read_reach {
    REACH_EXACT,
    REACH_TERMINATOR, /* up to a string's end */
    REACH_UNKNOWN,    /* up to a length that the trace does not have */
    REACH_NAMELESS,   /* any of those: it is in a libc without symbols */
};

enum read_reach stack_read_reach(const struct stack *stack);

/* Whether the instruction is in such a routine or, in a libc without symbols, may be. */
bool event_is_piecewise(const struct event *event);

/* Whether a read may only be a routine looking at whole vectors around a string that lies next to the object. */
bool event_may_over_read(const struct event *event);

#endif
