/* Writing a sealed file. */
#ifndef ICHNAEA_TRACE_SEALED_FILE_WRITER_H
#define ICHNAEA_TRACE_SEALED_FILE_WRITER_H

#include "trace/model/tables.h"

/* Writes the trace's tables around `blocks`, the file that a block_writer filled. Returns 0 or an errno. */
int sealed_write(const struct trace *trace, const struct byte_source *blocks, int descriptor);

#endif
