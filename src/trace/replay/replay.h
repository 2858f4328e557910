/*
 * Replay turns a raw trace's records into events, and checks each value against what the earlier writes left.
 *
 * batches.c chooses the records to replay next, and replay.c dispatches them: snapshots to object_steps.c, reads and
 * writes to accesses.c, or in bulk to plain_accesses.c, blocked system calls to pending_writes.c, and the rest to
 * details.c. unseen.c handles values that differ from those expected, and verdict.c writes the verdict. checkpoint.c
 * lets another process carry on.
 */
#ifndef ICHNAEA_TRACE_REPLAY_REPLAY_H
#define ICHNAEA_TRACE_REPLAY_REPLAY_H

#include "trace/model/tables.h"

struct replay;

/* The event is valid until the next step. Those of kind EVENT_CONTENTS come too. */
typedef void event_sink(void *context, const struct event *event);

typedef void plain_sink(void *context, const struct plain_access *accesses, size_t count);

enum replay_mode {
    REPLAY_WHOLE,    /* all that the file holds now */
    REPLAY_ISOLATED, /* the same, opening no other file */
    REPLAY_FOLLOW,   /* in batches, as the file grows; nothing is checked, and a step yields at most one event */
    REPLAY_ONGOING,  /* as REPLAY_WHOLE, but begun while the file grows; not for a ring */
};

/* Takes over the source. It fills in `trace`, which must outlive it. */
struct replay *replay_create(struct trace *trace, const struct byte_source *source, enum replay_mode mode,
                             event_sink *sink, void *context);
void replay_destroy(struct replay *replay);

/* From now on most accesses go to this sink instead, many at a time. It has the same context. */
void replay_use_plain_sink(struct replay *replay, plain_sink *sink);

/* Whether processes may still be writing the file. */
bool replay_has_writers(const struct replay *replay);

/* Replays everything that the trace's checkpoint, if any, does not cover, and completes its tables and verdict. */
void replay_run(struct replay *replay);

/* For REPLAY_ONGOING: replays at most `most` records that are timed up to `until`, which is past, and counts them. A
 * record that is published after later ones were replayed takes their time. That is sound, as its thread has kept
 * others from the same bytes until then. */
uint64_t replay_advance(struct replay *replay, uint64_t until, uint64_t most);

/* For REPLAY_FOLLOW: a batch is all that has been written so far. Each step replays one record of it, and returns false
 * once none is left. */
void replay_start_batch(struct replay *replay);
bool replay_step(struct replay *replay);

#endif
