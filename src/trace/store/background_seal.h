/*
 * Sealing that starts while the program runs, on another processor, so that little is left when it ends.
 *
 * It is a bet that every record is published soon after its time. Where that or another guess turns out wrong, the
 * work is thrown away and the trace is sealed from the start, so the result never depends on it.
 */
#ifndef ICHNAEA_TRACE_STORE_BACKGROUND_SEAL_H
#define ICHNAEA_TRACE_STORE_BACKGROUND_SEAL_H

#include "trace/store/conversion.h"

struct background_seal;

/* Starts a thread, which takes the caller's signal mask. NULL if it cannot. */
struct background_seal *background_seal_create(const char *path);
void background_seal_destroy(struct background_seal *background_seal);

/* Once the trace is finished: replays the rest. The conversion is ready to be written, or NULL if the bet was lost. */
const struct conversion *background_seal_finish(struct background_seal *background_seal);

#endif
