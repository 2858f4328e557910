/*
 * A checkpoint lets any reader carry on the recorder's replay, so that the chunks which it covers can be reused. It is
 * written beside the one before, and takes its place when the header's `checkpoint` changes.
 */
#ifndef ICHNAEA_TRACE_REPLAY_CHECKPOINT_H
#define ICHNAEA_TRACE_REPLAY_CHECKPOINT_H

#include "base/byte_source.h"

struct replay;

/* The start of a state stream. The state follows: how far each chunk has been replayed, and then saved_state.h. */
struct checkpoint {
    uint32_t crc; /* of all that follows it in this stream */
    uint32_t number;
    uint64_t state_size;
    uint64_t blocks_size;
    uint64_t rows_size;
    uint64_t rows_crc;
};

/* For the sealer, between batches. `blocks` holds all those that are not yet in the trace. `checkpoint.blocks_size`
 * grows only if they have all been added. After a failure the last checkpoint stays valid, but none may follow. */
bool checkpoint_add_blocks(struct replay *replay, const struct byte_source *blocks);
bool checkpoint_write(struct replay *replay);

/* For a reader, after its first scan. It does nothing if there is no checkpoint, and notes any damage. */
void checkpoint_load(struct replay *replay);

#endif
