/* Resource limits, which the recorder shares with the program: refusing those that are too tight, and naming them. */
#ifndef ICHNAEA_RECORD_HOST_LIMITS_H
#define ICHNAEA_RECORD_HOST_LIMITS_H

#include "base/error.h"

/* Refuses limits under which the recorder would fail later, and for reasons that are harder to name. */
bool limits_check(GError **error);

/* "`ulimit -v`" or "`ulimit -d`", whichever is lower; NULL if memory is not limited. */
const char *limits_memory_limit(void);

/* What to do about a call that failed with this errno, to follow a semicolon. It allocates nothing. */
const char *limits_remedy(int cause);

/* A thread with the caller's signal mask, or NULL. */
GThread *limits_start_thread(const char *name, GThreadFunc work, void *data, GError **error);

#endif
