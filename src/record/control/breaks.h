/* The recorder's part in --break: it runs the stopped writer out of the runtime and back to the program's own code, and
 * tells the user. */
#ifndef ICHNAEA_RECORD_CONTROL_BREAKS_H
#define ICHNAEA_RECORD_CONTROL_BREAKS_H

#include "record/tracefile/trace_file.h"

struct breaks;

/* Starts a thread that handles breaks. Whoever waits for the traced processes must ignore reports that one has
 * stopped. */
struct breaks *breaks_start(const struct trace_file *file, GError **error);
void breaks_stop(struct breaks *breaks);

/* Continues the processes that are stopped at a break, so that they can take a signal. */
void breaks_continue(struct breaks *breaks);

#endif
