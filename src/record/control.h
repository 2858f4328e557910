/* Switches a running recording off and on from outside. */
#ifndef ICHNAEA_RECORD_CONTROL_H
#define ICHNAEA_RECORD_CONTROL_H

#include "base/error.h"
#include "format/writer.h"

struct control_outcome {
    unsigned obeyed;
    unsigned late;      /* stopped, or slow to take the signal: they obey when they next run */
    unsigned forbidden; /* we may not signal them */
};

/* Makes every running process of the trace look at the header again, and waits briefly until each has. */
void control_notify(struct trace_header *trace, size_t mapped_size, struct control_outcome *outcome);

void control_set_paused(struct trace_header *trace, size_t mapped_size, bool paused, struct control_outcome *outcome);

/* The same for the trace at `path`. Fails unless it is being recorded. */
bool control_file(const char *path, bool paused, struct control_outcome *outcome, GError **error);

#endif
