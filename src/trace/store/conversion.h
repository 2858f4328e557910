/* From a raw trace to a sealed one, in two stages, since the tables go first and are only known last. */
#ifndef ICHNAEA_TRACE_STORE_CONVERSION_H
#define ICHNAEA_TRACE_STORE_CONVERSION_H

#include "trace/replay/replay.h"

struct conversion {
    struct trace *trace;
    struct replay *replay;
    struct block_writer *writer;
    struct byte_source blocks;
    int raw_descriptor; /* the replay owns it */
};

/* Takes over the raw source, and `spool`, an empty file for the events. */
void conversion_init(struct conversion *conversion, const struct byte_source *raw, enum replay_mode mode, int spool);
void conversion_deinit(struct conversion *conversion);

/* Each returns 0 or an errno. */
int conversion_replay(struct conversion *conversion);
int conversion_write(const struct conversion *conversion, int descriptor);

/* A file with no name in that folder or, if the folder is NULL or refuses, in memory. -1 if neither can be had. */
int open_nameless_file(const char *folder);

#endif
