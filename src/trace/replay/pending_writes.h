/*
 * A pending write is a range that a blocked system call may write. The call logs its write only when it returns, but
 * other threads may see the bytes sooner. When one does, replay looks ahead for the call's record, and emits the write
 * before the access that saw it.
 */
#ifndef ICHNAEA_TRACE_REPLAY_PENDING_WRITES_H
#define ICHNAEA_TRACE_REPLAY_PENDING_WRITES_H

#include "trace/replay/replay_state.h"

/* These handle the current record, which announces one pending write of its thread, or ends all of them. */
void pending_writes_add(struct replay *replay);
void pending_writes_end(struct replay *replay);

/* The current record is a fork. The child's copy of the bytes may be from before a pending write, or after. */
void pending_writes_fork(struct replay *replay, uint32_t child_space);

void pending_writes_transfer(struct replay *replay, struct transfer *transfer);
void pending_writes_deinit(struct replay *replay);

/* Whether the object has changed since the current thread announced a pending write to it. */
bool pending_writes_saw_change(const struct replay *replay, const struct tracked_object *tracked);

/* Whether the current record has seen the write of a call whose end is not in this batch, so that it must wait. */
bool pending_writes_need_later_records(struct replay *replay);

enum change_cause {
    CAUSE_UNKNOWN,            /* no call accounts for the change */
    CAUSE_PENDING_WRITE,      /* a call does, whose write has been emitted already or will never be logged */
    CAUSE_WRITE_JUST_EMITTED, /* a call's write has just been emitted and stored: compare again */
};

/* Finds whether another thread's pending write caused the change. It may shorten the change to the part that the result
 * applies to. */
enum change_cause pending_writes_explain(struct replay *replay, struct observed_bytes *change);

#endif
