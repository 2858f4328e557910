/* Where the time of a recording went, and what would make it faster. */
#ifndef ICHNAEA_TRACE_COSTS_H
#define ICHNAEA_TRACE_COSTS_H

#include "trace/trace.h"

/* Indented lines. */
void costs_append_text(GString *out, const struct trace *trace);
/* The members "sites", "trapping_sites", "neighbours" and "advice" of an open object. */
void costs_append_json(GString *out, const struct trace *trace);

#endif
