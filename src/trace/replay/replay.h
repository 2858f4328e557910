/*
 * Replay turns a raw trace's records into events, and checks each value that it meets against what the earlier
 * writes left. rounds.c takes the file in, and replay.c deals the records out: object_steps.c takes snapshots,
 * accesses.c reads and writes, unseen.c values that differ, windows.c blocked system calls, details.c the rest.
 * verdict.c sums up.
 */
#ifndef ICHNAEA_TRACE_REPLAY_REPLAY_H
#define ICHNAEA_TRACE_REPLAY_REPLAY_H

#include "trace/model/tables.h"

struct replay;

/* The event is valid until the next step. Those of kind EVENT_CONTENTS come too. */
typedef void event_sink(void *context, const struct event *event);

enum replay_mode {
    REPLAY_WHOLE,    /* all that the file holds now */
    REPLAY_ISOLATED, /* the same, opening no other file */
    REPLAY_FOLLOW,   /* in rounds, as the file grows; nothing is checked, and a step yields at most one event */
    REPLAY_AHEAD,    /* as REPLAY_WHOLE, with the earlier part done while the file grows; not for a ring */
};

/* Takes over the source. It fills in `trace`, which must outlive it. */
struct replay *replay_create(struct trace *trace, const struct byte_source *source, enum replay_mode mode,
                             event_sink *sink, void *context);
void replay_destroy(struct replay *replay);

/* Whether processes may still be writing the file. */
bool replay_has_writers(const struct replay *replay);

/* Replays everything, and completes the trace's tables and verdict. Only REPLAY_AHEAD can fail, as below. */
bool replay_run(struct replay *replay);

/* For REPLAY_AHEAD: replays the records that are at least that old, and counts them. False if one came too late or
 * could not be judged without later ones, which leaves the replay worthless. */
bool replay_advance(struct replay *replay, uint64_t settling_ns, uint64_t *records);

/* For following: takes in what has been written, and deals with one record of it. False once there is none left. */
void replay_start_round(struct replay *replay);
bool replay_step(struct replay *replay);

#endif
