/* What every plan for a module with Go code has, whatever was asked for: how to unwind it and find its goroutines. */
#ifndef ICHNAEA_RECORD_PLAN_GO_PLAN_H
#define ICHNAEA_RECORD_PLAN_GO_PLAN_H

#include "record/plan/request.h"

/* Adds a candidate with no request, if the module has Go code. If that cannot be done, it tells so in the trace. */
void go_plan_add(struct trace_header *trace, const struct known_module *module, GPtrArray *candidates);

/* Appends a PLAN_SYSTEM_CODE for each run of the standard library's functions. */
void go_plan_find_library_code(struct module_file *file, GArray *items);

#endif
