/* The recorder's part in --break: it puts the stopped writer on the program's own instruction, and tells the user. */
#ifndef ICHNAEA_RECORD_CONTROL_BREAKS_H
#define ICHNAEA_RECORD_CONTROL_BREAKS_H

#include "record/tracefile/trace_file.h"

struct breaks;

/* Serves from a thread. Whoever waits for the traced processes must ignore reports that one has stopped. */
struct breaks *breaks_start(const struct trace_file *file, GError **error);
void breaks_stop(struct breaks *breaks);

/* Continues the processes that stand at a break, so that they can take a signal. */
void breaks_continue(struct breaks *breaks);

#endif
