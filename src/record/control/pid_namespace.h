/* Translates the ids in the trace, which are those of each process's own PID namespace. */
#ifndef ICHNAEA_RECORD_CONTROL_PID_NAMESPACE_H
#define ICHNAEA_RECORD_CONTROL_PID_NAMESPACE_H

#include "format/meta.h"

#include <sys/types.h>

/* Our id for the thread that the process knows as `id`. If it is in another PID namespace and not found, 0. */
pid_t pid_namespace_translate(const struct process_meta *process, uint32_t id);

#endif
