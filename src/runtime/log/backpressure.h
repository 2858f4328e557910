/* Waiting for the sealer, so that a program which logs faster than it seals does not fill the trace. */
#ifndef ICHNAEA_RUNTIME_LOG_BACKPRESSURE_H
#define ICHNAEA_RUNTIME_LOG_BACKPRESSURE_H

#include "format/header.h"

/* Returns once the pool can supply a chunk for `payload` bytes, or after a tenth of a second. It does not wait again
 * for a sealer that made no progress in that time, until it has made some. */
void backpressure_wait(struct trace_header *trace, uint64_t payload);

#endif
