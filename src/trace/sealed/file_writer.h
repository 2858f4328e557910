/* Writing a sealed file. */
#ifndef ICHNAEA_TRACE_SEALED_FILE_WRITER_H
#define ICHNAEA_TRACE_SEALED_FILE_WRITER_H

#include "trace/model/tables.h"

struct file_part {
    const struct byte_source *source;
    uint64_t offset;
    uint64_t size;
};

/* Writes the trace's tables around its blocks, which lie in that list of struct file_part. Returns 0 or an errno. */
int sealed_write(const struct trace *trace, const GArray *blocks, int descriptor);

#endif
