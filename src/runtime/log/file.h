/* Mapping the trace. No descriptor stays open, since programs close those that they do not know. */
#ifndef ICHNAEA_RUNTIME_LOG_FILE_H
#define ICHNAEA_RUNTIME_LOG_FILE_H

#include "format/header.h"

#include <stdbool.h>

/* `address` is the value of TRACE_ENV_JOIN: a path, or what trace_file_address gave the parent. */
struct trace_header *trace_file_join(const char *address);

/* For a bare preload. Says why on standard error if it fails. */
struct trace_header *trace_file_create(const char *path);

/* Whether the range overlaps the mapping of the present trace. */
bool trace_file_lies_in(uintptr_t start, uintptr_t end);

void trace_file_unmap(struct trace_header *trace);

/* How a new program finds this trace, even where it may not open the path. */
const char *trace_file_address(void);

/* For the last process of a bare preload: cuts the file to what was written. */
void trace_file_finish(struct trace_header *trace);

#endif
