/* Turning a raw trace into a self-contained, compact one. */
#ifndef ICHNAEA_TRACE_SEAL_H
#define ICHNAEA_TRACE_SEAL_H

#include "trace/trace.h"

/* Replaces the file in one step, so on failure or interruption the raw trace stays as it was. Does nothing to a
 * sealed trace, and refuses one that is still being written: set `finished` first. Separate debug files are looked for
 * in the trace's RUN_DEBUG_DIR folders. For the summary, open the result lazily, which is quick. */
bool trace_seal(const char *path, GError **error);

struct head_start;
/* The same for a finished trace, going on from what was done while it ran. It destroys `head_start`, which may be NULL.
 */
bool trace_seal_from(struct head_start *head_start, const char *path, GError **error);

#endif
