/* Turning a raw trace into a self-contained, compact one. */
#ifndef ICHNAEA_TRACE_STORE_SEAL_H
#define ICHNAEA_TRACE_STORE_SEAL_H

#include "trace/model/trace.h"

/* Replaces the file in one step, so on failure or interruption the raw trace stays as it was. Does nothing to a
 * sealed trace, and refuses one that is still being written: set `finished` first. Separate debug files are looked for
 * in the trace's RUN_DEBUG_DIR folders. For the summary, open the result lazily, which is quick. */
bool trace_seal(const char *path, GError **error);

struct background_seal;
/* The same for a finished trace, reusing the work of `background_seal`, which may be NULL and is destroyed. */
bool trace_seal_from(struct background_seal *background_seal, const char *path, GError **error);

#endif
