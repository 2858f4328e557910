/*
 * Sealing in a thread of its own while the program runs, so that little is left to do when the program ends.
 *
 * The work is speculative: it assumes that every record is published soon after its timestamp. If that or another
 * assumption fails, the work is thrown away and the trace is sealed from the start, so the result is the same.
 */
#ifndef ICHNAEA_TRACE_STORE_BACKGROUND_SEAL_H
#define ICHNAEA_TRACE_STORE_BACKGROUND_SEAL_H

#include "trace/store/conversion.h"

struct background_seal;

/* Starts a thread, which takes the caller's signal mask. NULL if it cannot. */
struct background_seal *background_seal_create(const char *path);
void background_seal_destroy(struct background_seal *seal);

/* Replays the rest of a finished trace. Returns a conversion that is ready to be written, or NULL if the speculation
 * failed. */
const struct conversion *background_seal_finish(struct background_seal *seal);

#endif
