/* Deaths by a signal, as `info` and `record` print them. */
#ifndef ICHNAEA_PRINT_DEATH_TEXT_H
#define ICHNAEA_PRINT_DEATH_TEXT_H

#include "trace/query/deaths.h"

/* A sentence on a line for each, at most `limit`: the program's own first, then crashes. It reorders `deaths`. */
void deaths_append_text(GString *out, GArray *deaths, size_t limit, bool colour);

/* The keys that describe it, for an object that is already open. */
void death_append_json_members(GString *out, const struct death *death);

#endif
