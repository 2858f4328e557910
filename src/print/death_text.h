/* Deaths by a signal, as `info` and `record` print them. */
#ifndef ICHNAEA_PRINT_DEATH_TEXT_H
#define ICHNAEA_PRINT_DEATH_TEXT_H

#include "trace/query/deaths.h"

/* `program`, or if that is NULL, "Process 12 (name)". */
void death_append_subject(GString *out, const struct trace_process *process, const char *program);

/* "The program died of SIGTERM (Terminated).", and a newline. */
void death_append_sentence(GString *out, const struct death *death, bool colour);

/* One line for each of at most `limit` deaths: the program's own first, then crashes. It reorders `deaths`. */
void deaths_append_text(GString *out, GArray *deaths, size_t limit, bool colour);

/* Appends the death's members to an open JSON object. */
void death_append_json_members(GString *out, const struct death *death);

#endif
