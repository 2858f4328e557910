/* Asks a process's seccomp filters, without running anything in it, whether they would put up with the runtime. */
#ifndef ICHNAEA_RECORD_ATTACH_SECCOMP_H
#define ICHNAEA_RECORD_ATTACH_SECCOMP_H

#include "record/attach/target.h"

/* Refuses filters that would kill it for a call of the runtime's, and those of its own that cannot be read. */
bool seccomp_check(const struct target *target, bool uses_keys, GError **error);

#endif
