/* The ids of traced processes, which the trace holds as those processes see them. */
#ifndef ICHNAEA_RECORD_CONTROL_PID_NAMESPACE_H
#define ICHNAEA_RECORD_CONTROL_PID_NAMESPACE_H

#include "format/meta.h"

#include <sys/types.h>

/* Our number for the thread that the process knows as `id`. In another PID namespace, 0 if there is none. */
pid_t pid_namespace_translate(const struct process_meta *process, uint32_t id);

#endif
