/* A running process, as /proc shows it. Nothing here disturbs it. */
#ifndef ICHNAEA_RECORD_ATTACH_TARGET_H
#define ICHNAEA_RECORD_ATTACH_TARGET_H

#include "record/inject/injection.h"

#include <stdint.h>
#include <sys/types.h>

struct target {
    pid_t pid;
    pid_t thread; /* a live one, since /proc shows little of a main thread that has ended */
    int pidfd;
    int memory; /* its /proc/PID/mem, which ignores page protections, and fails once it has ended or called exec */
    struct auxv auxv;
    bool needs_injection; /* it has no dlopen of glibc's */
    bool is_go;           /* its threads may be on stacks that have no room to spare */
};

/* Refuses a process that cannot be attached, and says why. `id` may be that of any of its threads. */
bool target_init(struct target *target, pid_t id, GError **error);
void target_deinit(struct target *target);

/* False once the process has ended or called exec. */
bool target_is_there(const struct target *target);

/* The caller frees the string, which is empty if it cannot be read. */
char *target_read_string(const struct target *target, uint64_t address);

uint64_t target_auxv(const struct target *target, uint64_t type);

/* The path of an entry in its /proc folder. The caller frees it. */
char *target_path(const struct target *target, const char *name);
char **target_arguments(const struct target *target);

bool target_has_io_uring(const struct target *target);
bool target_has_ended(const struct target *target, int timeout_ms);
bool target_shares_namespace(const struct target *target, const char *kind);

/* These set the error and return false. */
bool target_vanished(const struct target *target, GError **error);
bool target_refused(const struct target *target, pid_t tid, GError **error);

#endif
