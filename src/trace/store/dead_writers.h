/* Closing the chunks of address spaces that are gone, since a killed process or thread cannot close its own. */
#ifndef ICHNAEA_TRACE_STORE_DEAD_WRITERS_H
#define ICHNAEA_TRACE_STORE_DEAD_WRITERS_H

#include "trace/replay/meta_store.h"

struct dead_writers {
    GArray *living;     /* guint: indexes of the processes that may still write */
    GHashTable *spaces; /* how many of those each space has, if any */
    guint seen;
    uint64_t pid_namespace;
    int64_t next_poll_us;
    unsigned polls;
};

void dead_writers_init(struct dead_writers *writers);
void dead_writers_deinit(struct dead_writers *writers);

/* For the sealer, after each batch. It also ends those spaces' holds. */
void dead_writers_close_chunks(struct dead_writers *writers, const struct raw_file *file,
                               const struct meta_store *meta);

#endif
