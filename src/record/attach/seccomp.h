/* Checks whether a process's seccomp filters allow the runtime's system calls, without running anything in the
 * process. */
#ifndef ICHNAEA_RECORD_ATTACH_SECCOMP_H
#define ICHNAEA_RECORD_ATTACH_SECCOMP_H

#include "record/attach/target.h"

/* Refuses a process whose filters would kill it for one of those calls, or that has filters of its own that we cannot
 * read. */
bool seccomp_check(const struct target *target, bool uses_keys, GError **error);

#endif
