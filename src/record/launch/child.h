/* The program's first process: forked early, since the trace's name may hold its id, and held before its exec until the
 * recording is ready for it. */
#ifndef ICHNAEA_RECORD_LAUNCH_CHILD_H
#define ICHNAEA_RECORD_LAUNCH_CHILD_H

#include "record/host/program.h"

#include <signal.h>
#include <stdint.h>

/* The blocked and ignored signals that the recorder started with, as the kernel's bit masks. The program inherits
 * them. */
struct native_signals {
    uint64_t blocked;
    uint64_t ignored;
};

void native_signals_save(struct native_signals *signals);

struct child_config {
    const struct program *program;
    const char *const *arguments;
    const char *runtime_path;
    const struct native_signals *signals;
};

struct child {
    pid_t pid;
    int socket;
};

bool child_fork(struct child *child, const struct child_config *config, GError **error);

/* Lets the child exec, with the path of the trace that it is to join. Returns 0, or the errno of a failed exec, after
 * which the child is gone. */
int child_release(struct child *child, const char *trace_path);

/* Ends a child that was not released. */
void child_cancel(struct child *child);

#endif
