/* Appends kernel events to the trace, in chunks of their own. */
#ifndef ICHNAEA_RECORD_TRACEPOINTS_KERNEL_LOG_H
#define ICHNAEA_RECORD_TRACEPOINTS_KERNEL_LOG_H

#include "format/writer.h"

#include <glib.h>

struct kernel_log {
    struct trace_header *trace;
    GQueue closed; /* chunks that a ring may use again, oldest first */
};

/* A sequence of events in order of time, such as one processor's. It starts zeroed. */
struct kernel_run {
    struct chunk *chunk;
    uint64_t last_time;
};

struct kernel_event {
    uint32_t pid;
    uint32_t tid;
    uint64_t monotonic_ns;
};

/* `strings` has the form of kernel_record.strings. If the trace is full, the event is counted as dropped. */
void kernel_log_append(struct kernel_log *log, struct kernel_run *run, const struct kernel_event *event,
                       const GString *strings);
void kernel_log_end_run(struct kernel_log *log, struct kernel_run *run);

#endif
