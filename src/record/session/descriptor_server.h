/* Passes the trace's descriptor to processes that can no longer open its path. See TRACE_SOCKET_PREFIX. */
#ifndef ICHNAEA_RECORD_SESSION_DESCRIPTOR_SERVER_H
#define ICHNAEA_RECORD_SESSION_DESCRIPTOR_SERVER_H

#include "record/tracefile/trace_file.h"

struct descriptor_server;

/* Starts a thread that serves the descriptor. If Unix sockets are forbidden, it succeeds and leaves `*started` alone:
 * only processes that change user then go untraced. */
bool descriptor_server_start(struct descriptor_server **started, const struct trace_file *file, GError **error);
void descriptor_server_stop(struct descriptor_server *server);

#endif
