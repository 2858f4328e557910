/*
 * What a checkpoint holds of a replay. Sealed events refer to the tables by index, so a table is saved as what its rows
 * were made from, in order, and loading makes them again from the meta records.
 */
#ifndef ICHNAEA_TRACE_REPLAY_SAVED_STATE_H
#define ICHNAEA_TRACE_REPLAY_SAVED_STATE_H

#include "trace/replay/transfer.h"

struct replay;

#define SAVED_TABLE_COUNT 8U

/* What never changes again, or seldom: the rows that are new since the last call, and the objects that have ended. */
void saved_rows_transfer(struct replay *replay, struct transfer *transfer);

/* All the rest, which each checkpoint holds in full. */
void saved_state_transfer(struct replay *replay, struct transfer *transfer);

#endif
