/* Where the time of a recording went, and what would make it faster. */
#ifndef ICHNAEA_PRINT_COSTS_H
#define ICHNAEA_PRINT_COSTS_H

#include "trace/model/trace.h"

/* Indented lines. */
void costs_append_text(GString *out, const struct trace *trace);
/* The members "sites", "trapping_sites", "neighbours" and "advice" of an open object. */
void costs_append_json(GString *out, const struct trace *trace);

#endif
