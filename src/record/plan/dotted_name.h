/* Names with dots in them, which the parser takes for members: gcc's `calls.0` for a function's static, Go's
 * `main.counter` and Ada's `Stock.Level`. */
#ifndef ICHNAEA_RECORD_PLAN_DOTTED_NAME_H
#define ICHNAEA_RECORD_PLAN_DOTTED_NAME_H

#include "record/plan/spec.h"
#include "symbols/variables.h"

/* If the module has a variable whose name takes in the SPEC's first members, this replaces `*variables` by the matches
 * and `*steps` by those that are left, which borrow from the SPEC's. `source` is as for variables_find. */
void dotted_name_prefer(struct variable_index *index, const struct spec *spec, const char *source,
                        GPtrArray **variables, GArray **steps);

/* The SPEC's name and its first members, with dots between them and for each `::`. The caller frees it. */
char *dotted_name_of(const struct spec *spec);

#endif
