/* Someone may cut the trace short while it is mapped, as `> ichnaea.trace` does. The recorder must outlive that, to
 * wait for the program and to say what happened. */
#ifndef ICHNAEA_RECORD_TRACEFILE_TRUNCATION_H
#define ICHNAEA_RECORD_TRACEFILE_TRUNCATION_H

#include "record/tracefile/trace_file.h"

/* From now on, a fault beyond the file's end gives it back its size. `file` must stay where it is. */
void truncation_watch(const struct trace_file *file);

/* Says whether the file was cut short. It has its size again after this. */
bool truncation_end_watch(void);

#endif
