/* What `hunt` concluded from a trace, kept in that trace as the lines that it printed. */
#ifndef ICHNAEA_TRACE_STORE_CONCLUSION_H
#define ICHNAEA_TRACE_STORE_CONCLUSION_H

#include "trace/model/trace.h"

struct conclusion_line {
    uint64_t seq; /* of the event that the line shows, or 0 */
    bool is_culprit;
    const char *text;
};

/* Copies a sealed trace from one descriptor to another, and adds an array of struct conclusion_line. False if the trace
 * is raw or damaged, or if writing fails. */
bool conclusion_copy_trace(int from, int to, const GArray *lines);

/* A new array of struct conclusion_line, whose texts are the trace's. It is empty unless `hunt` left the trace. */
GArray *conclusion_read(const struct trace *trace);

#endif
