/* Sealing in a thread of its own while the program runs, so that its chunks can be reused and little is left to do when
 * it ends. */
#ifndef ICHNAEA_TRACE_STORE_BACKGROUND_SEAL_H
#define ICHNAEA_TRACE_STORE_BACKGROUND_SEAL_H

#include "trace/store/conversion.h"

struct background_seal;

/* Starts threads, which take the caller's signal mask. NULL if it cannot. `mapping` is of the whole file that is open
 * on `descriptor`, and must outlive the seal. */
struct background_seal *background_seal_create(const char *path, int descriptor, struct trace_header *mapping,
                                               uint64_t size);
void background_seal_destroy(struct background_seal *seal);

/* Ends the threads. Call it before the file is trimmed. */
void background_seal_stop(struct background_seal *seal);

/* Replays the rest of a finished trace. Returns a conversion that is ready to be written, or NULL if it had no room. */
const struct conversion *background_seal_finish(struct background_seal *seal);

#endif
