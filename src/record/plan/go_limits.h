/* What cannot be had of Go's code: its stacks move and change threads, and its heap has no malloc and no free. The C
 * code of a cgo program has no such limits. */
#ifndef ICHNAEA_RECORD_PLAN_GO_LIMITS_H
#define ICHNAEA_RECORD_PLAN_GO_LIMITS_H

#include "record/plan/finders.h"

/* Before the request's finder. Fails if the request names such a thing. */
bool go_limits_check(const struct lookup *lookup, GError **error);

/* After it. A glob loses the candidates in Go's code, with a warning, and fails if they were all. */
bool go_limits_filter(const struct lookup *lookup, GError **error);

/* A finder for a name that no symbol table has. It finds nothing, and fails if that is a local or a type of Go's. */
bool go_limits_refuse_name(const struct lookup *lookup, GError **error);

/* Fails if the program is in Go and has no heap but Go's, and runs no other. */
bool go_limits_check_misuse(const struct known_module *program, GError **error);

#endif
