/* The raw trace on disk and in memory, from its creation to its last write. */
#ifndef ICHNAEA_RECORD_TRACE_FILE_H
#define ICHNAEA_RECORD_TRACE_FILE_H

#include "base/error.h"
#include "format/writer.h"
#include "record/options.h"

struct trace_file {
    char *path; /* absolute */
    int fd;
    struct trace_header *header;
    size_t mapped_size;
    char *previous; /* where the trace that was at `path` is now, or NULL */
    char *doomed;   /* where the trace that was at `previous` waits for trace_file_keep, or NULL */
};

/* Moves an earlier trace to FILE.old and starts a new one. On failure the folder is as it was. */
bool trace_file_create(struct trace_file *file, const struct record_options *options, GError **error);

/* The recording has begun: let go of the trace before last. */
void trace_file_keep(struct trace_file *file);

/* The recording never began: remove the new trace and put the earlier ones back. */
void trace_file_discard(struct trace_file *file);

/* Marks the trace finished. Its unused tail is cut off unless some process still maps it. */
void trace_file_finish(struct trace_file *file, bool still_mapped);

void trace_file_close(struct trace_file *file);

/* A meta record whose fixed part of `size` bytes is followed by `text`, or NULL if the trace is full. */
void *trace_file_begin_text(struct trace_header *trace, size_t size, const char *text);

#endif
