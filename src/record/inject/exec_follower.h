/* The recorder's side of format/exec_request.h. For each exec, a thread of ours seizes the caller, waits for the new
 * program, injects the runtime and lets go. If anything fails, the program runs as it would natively. */
#ifndef ICHNAEA_RECORD_INJECT_EXEC_FOLLOWER_H
#define ICHNAEA_RECORD_INJECT_EXEC_FOLLOWER_H

#include "format/exec_request.h"
#include "record/tracefile/trace_file.h"

struct exec_follower;

/* `library` is the runtime's path. */
struct exec_follower *exec_follower_create(const struct trace_file *file, const char *library);

/* Waits a few seconds for the execs that are under way. */
void exec_follower_destroy(struct exec_follower *follower);

/* Has the request answered, without waiting for that. */
void exec_follower_serve(struct exec_follower *follower, struct exec_request *request);

/* Follows the next exec of a child of ours, which must end if that fails. */
bool exec_follower_follow_child(struct exec_follower *follower, pid_t child, GError **error);

/* While this is true, a wait for any child must leave ptrace stops where they are. */
bool exec_follower_is_busy(const struct exec_follower *follower);

#endif
