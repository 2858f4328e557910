/*
 * The events of a raw trace while it is being written. Create a follower before the first is logged. However slowly it
 * is drained, the trace loses nothing, but chunks are reused only once it has read them. Its seqs are provisional: a
 * thread that is descheduled in the middle of logging can come out in another order than in the sealed trace, and a
 * ring may overwrite events before they are read. It reports no unseen changes.
 */
#ifndef ICHNAEA_TRACE_STORE_FOLLOWER_H
#define ICHNAEA_TRACE_STORE_FOLLOWER_H

#include "trace/model/trace.h"

struct trace_follower;

struct trace_follower *trace_follower_create(const char *path, GError **error);
void trace_follower_destroy(struct trace_follower *follower);

/* The next event, or NULL once it has caught up with the moment of the call: call again later. Never blocks. */
const struct event *trace_follower_next(struct trace_follower *follower);

/* For formatting the events. Its tables grow as they are read; it has no verdict and takes no event_reader. */
struct trace *trace_follower_trace(struct trace_follower *follower);

#endif
