/* Answers the runtime's requests, from a thread that waits on the trace's doorbell. */
#ifndef ICHNAEA_RECORD_SESSION_MAILBOX_H
#define ICHNAEA_RECORD_SESSION_MAILBOX_H

#include "record/inject/exec_follower.h"
#include "record/plan/planner.h"
#include "record/tracefile/trace_file.h"

struct mailbox;

/* The planner belongs to that thread until mailbox_stop returns. */
struct mailbox *mailbox_start(const struct trace_file *file, struct planner *planner, struct exec_follower *follower,
                              GError **error);
void mailbox_stop(struct mailbox *mailbox);

#endif
