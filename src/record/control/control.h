/* Switches a running recording off and on from outside. */
#ifndef ICHNAEA_RECORD_CONTROL_CONTROL_H
#define ICHNAEA_RECORD_CONTROL_CONTROL_H

#include "base/error.h"
#include "format/writer.h"

enum control_action { CONTROL_PAUSE, CONTROL_RESUME, CONTROL_DETACH };

struct control_outcome {
    unsigned obeyed;
    unsigned late;      /* stopped, or slow to take the signal: they act on it when they next run */
    unsigned forbidden; /* we may not signal them */
};

void control_set_paused(struct trace_header *trace, size_t mapped_size, bool paused, struct control_outcome *outcome);

/* Makes every process detach, including those that start meanwhile, and waits briefly until all have. */
void control_detach(struct trace_header *trace, size_t mapped_size, struct control_outcome *outcome);

/* Whether any process may still write to the trace. */
bool control_has_processes(struct trace_header *trace, size_t mapped_size);

/* Applies the action to the trace at `path`. Fails unless it is being recorded. */
bool control_file(const char *path, enum control_action action, struct control_outcome *outcome, GError **error);

/* For the end of a recording: sets `outlived` for the processes that are still traced. */
void control_mark_survivors(struct trace_header *trace, size_t mapped_size);

#endif
