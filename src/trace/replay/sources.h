/* Keeping the source lines around each frame, so that a sealed trace can show them anywhere. */
#ifndef ICHNAEA_TRACE_REPLAY_SOURCES_H
#define ICHNAEA_TRACE_REPLAY_SOURCES_H

#include "trace/model/tables.h"

/* Files edited after the recording started are left out, since their lines may have moved. */
void sources_collect(struct trace *trace);

#endif
