/* Opening a trace, raw or sealed. Close it with trace_close. */
#ifndef ICHNAEA_TRACE_STORE_OPEN_H
#define ICHNAEA_TRACE_STORE_OPEN_H

#include "trace/model/trace.h"

/* Looks at all of the file, so that the summary's verdict holds whichever events are then read. */
struct trace *trace_open(const char *path, GError **error);
/* Quicker on a long sealed trace: damage to an event block is noticed only when that block is read. */
struct trace *trace_open_lazily(const char *path, GError **error);
/* The bytes must outlive the trace. It opens no other file, so a raw trace's frames get no names. */
struct trace *trace_open_memory(const void *bytes, size_t size, GError **error);

/* Whether it has no object, and no event but fatal signals. */
bool trace_is_empty(const struct trace *trace);
/* The same for a file; usually it reads only the file's start. False if the file is not a trace. */
bool trace_file_is_empty(const char *path);

#endif
