/* Fills the page cache just ahead of a fast-growing trace, so that the program does not wait for pages to be zeroed. */
#ifndef ICHNAEA_RECORD_TRACEFILE_PREFAULT_H
#define ICHNAEA_RECORD_TRACEFILE_PREFAULT_H

#include "record/tracefile/trace_file.h"

struct prefault;

/* Starts a thread with the caller's signal mask. If that fails, nothing is prefaulted. */
struct prefault *prefault_start(const struct trace_file *file);
void prefault_stop(struct prefault *prefault);

#endif
