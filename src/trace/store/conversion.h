/* Converting a raw trace to a sealed one. It takes two stages, because a sealed file starts with the tables, which are
 * complete only after all events have been replayed. */
#ifndef ICHNAEA_TRACE_STORE_CONVERSION_H
#define ICHNAEA_TRACE_STORE_CONVERSION_H

#include "trace/replay/replay.h"

struct conversion {
    struct trace *trace;
    struct replay *replay;
    struct block_writer *writer;
    struct byte_source blocks; /* those since the last checkpoint, up to its position */
    int raw_descriptor;        /* the replay owns it */
};

/* Takes over the raw source, and `spool`, an empty file for the events. */
void conversion_init(struct conversion *conversion, const struct byte_source *raw, enum replay_mode mode, int spool);
void conversion_deinit(struct conversion *conversion);

/* Each returns 0 or an errno. */
int conversion_replay(struct conversion *conversion);
int conversion_write(const struct conversion *conversion, int descriptor);

/* For REPLAY_ONGOING: moves the blocks into the raw trace, and writes a checkpoint. After a failure, call it no more.
 */
bool conversion_checkpoint(struct conversion *conversion);

/* Opens an unlinked file in that folder, or in memory if the folder is NULL or cannot hold one. -1 on failure. */
int open_anonymous_file(const char *folder);

#endif
