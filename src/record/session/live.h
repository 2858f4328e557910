/* Prints events to standard error as they happen. It only reads the trace, so a slow terminal does not slow the
 * recording. */
#ifndef ICHNAEA_RECORD_SESSION_LIVE_H
#define ICHNAEA_RECORD_SESSION_LIVE_H

#include "base/error.h"

struct live;

struct live *live_start(const char *path, GError **error);

/* Prints what is left, unless a SIGINT or SIGTERM, which the caller has blocked, comes first. */
void live_stop(struct live *live);

#endif
