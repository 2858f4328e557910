/* Resource limits, which the recorder shares with the program: checking them, and naming them in messages. */
#ifndef ICHNAEA_RECORD_HOST_LIMITS_H
#define ICHNAEA_RECORD_HOST_LIMITS_H

#include "base/error.h"

/* Refuses limits under which the recorder would fail later, and for reasons that are harder to name. */
bool limits_check(GError **error);

/* "`ulimit -v`" or "`ulimit -d`", whichever is lower; NULL if memory is not limited. */
const char *limits_memory_limit(void);
bool limits_have_spare_memory(size_t size);

/* The advice for a call that failed with this errno, worded to follow a semicolon. It allocates nothing. */
const char *limits_remedy(int cause);

/* Starts a thread with the caller's signal mask. Returns NULL, with an error that names the limit, if it cannot. */
GThread *limits_start_thread(const char *name, GThreadFunc work, void *data, GError **error);

#endif
