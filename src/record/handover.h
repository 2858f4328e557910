/* Passes the trace's descriptor to processes that can no longer open its path. See TRACE_SOCKET_PREFIX. */
#ifndef ICHNAEA_RECORD_HANDOVER_H
#define ICHNAEA_RECORD_HANDOVER_H

#include "record/trace_file.h"

struct handover;

/* Serves from a thread. NULL where Unix sockets are forbidden: only processes that change user then go untraced. */
struct handover *handover_start(const struct trace_file *file);
void handover_stop(struct handover *handover);

#endif
