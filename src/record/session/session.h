/*
 * One recording: its trace file and the services that the traced processes rely on, however they were started.
 *
 * The order is create, check, open, follow for each target, then either begin and finish, or nothing; and destroy.
 * A session that never began, or that failed with nothing recorded, leaves earlier traces where it found them.
 */
#ifndef ICHNAEA_RECORD_SESSION_SESSION_H
#define ICHNAEA_RECORD_SESSION_SESSION_H

#include "record/inject/exec_follower.h"
#include "record/tracefile/trace_file.h"

#include <sys/types.h>

struct session;

enum session_end {
    SESSION_ALL_GONE,  /* no process maps the trace any more */
    SESSION_SOME_STAY, /* some may, so the file must keep its length */
};

/* Refuses bad syntax, and a machine that lacks what is needed. The options must outlive the session. */
struct session *session_create(const struct record_options *options, GError **error);

/* Refuses names that cannot work in this program; see planner_check. */
bool session_check(struct session *session, const char *program, const char *const *libraries, GError **error);

/* Creates the trace and starts the services' threads, which take the caller's signal mask. `library` is the runtime's
 * path, and `pid` is what %p stands for in the trace's name. */
bool session_open(struct session *session, const char *library, pid_t pid, GError **error);
struct exec_follower *session_exec_follower(const struct session *session);
const struct trace_file *session_trace(const struct session *session);

/* Collects --kernel events from this thread and all that it starts, from now or from its next exec. */
bool session_follow(struct session *session, pid_t thread, bool from_exec, GError **error);

/* Call it once the target is running. */
void session_begin(struct session *session);

/* One of our children has ended, with this status from wait. */
void session_note_end(struct session *session, pid_t pid, int status);

/* Continues the processes that are stopped at a --break. */
void session_continue(struct session *session);

/* Stops the services, seals the trace and prints the summary. False, having said why, if the recording failed. */
bool session_finish(struct session *session, enum session_end end);

void session_destroy(struct session *session);

#endif
