/* Someone may truncate the trace while it is mapped, as `> ichnaea.trace` does. The recorder must survive the SIGBUS,
 * to wait for the program and to say what happened. */
#ifndef ICHNAEA_RECORD_TRACEFILE_TRUNCATION_H
#define ICHNAEA_RECORD_TRACEFILE_TRUNCATION_H

#include "record/tracefile/trace_file.h"

/* From now on, a fault beyond the file's end restores the file's size. `file` is kept until truncation_end_watch. */
void truncation_watch(const struct trace_file *file);

/* Returns whether the file was truncated. In either case it has its full size afterwards. */
bool truncation_end_watch(void);

#endif
