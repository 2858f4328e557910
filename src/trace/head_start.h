/*
 * Sealing that starts while the program runs, on another processor, so that little is left when it ends.
 *
 * It is a bet that every record is published soon after its time. Where that or another guess turns out wrong, the
 * work is thrown away and the trace is sealed from the start, so the result never depends on it.
 */
#ifndef ICHNAEA_TRACE_HEAD_START_H
#define ICHNAEA_TRACE_HEAD_START_H

#include "trace/conversion.h"

struct head_start;

/* Starts a thread, which takes the caller's signal mask. NULL if it cannot. */
struct head_start *head_start_create(const char *path);
void head_start_destroy(struct head_start *head_start);

/* Once the trace is finished: replays the rest. The conversion is ready to be written, or NULL if the bet was lost. */
const struct conversion *head_start_finish(struct head_start *head_start);

#endif
