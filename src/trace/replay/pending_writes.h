/*
 * A blocked system call logs its write only when it returns, but other threads may see the bytes sooner. When one
 * does, replay looks ahead for the call's record, and places the write before the access that saw it.
 */
#ifndef ICHNAEA_TRACE_REPLAY_PENDING_WRITES_H
#define ICHNAEA_TRACE_REPLAY_PENDING_WRITES_H

#include "trace/replay/replay_state.h"

/* For the record in hand. */
void windows_open(struct replay *replay);
void windows_close(struct replay *replay);
void windows_deinit(struct replay *replay);

/* Whether the object has changed since the thread in hand opened a window on it. */
bool windows_saw_change(const struct replay *replay, const struct tracked *tracked);

enum window_finding {
    WINDOW_NONE,         /* no call accounts for the change */
    WINDOW_COVERS,       /* a call does, whose write has been placed already or will never be logged */
    WINDOW_WRITE_PLACED, /* a call's write has just been emitted and stored: compare again */
};

/* It may shorten the change to the part that the finding is about. */
enum window_finding windows_explain(struct replay *replay, struct sighting *change);

#endif
