/* The raw trace on disk and in memory, from its creation to its last write. */
#ifndef ICHNAEA_RECORD_TRACEFILE_TRACE_FILE_H
#define ICHNAEA_RECORD_TRACEFILE_TRACE_FILE_H

#include "base/error.h"
#include "format/writer.h"
#include "record/interface/options.h"
#include "record/tracefile/rotation.h"

/* The header, and the first chunk of names. */
#define TRACE_FILE_LEAST_SIZE ((uint64_t)TRACE_HEADER_SIZE + UINT64_C(8) * TRACE_PAGE)

struct trace_file {
    char *path; /* absolute */
    int fd;
    struct trace_header *header;
    size_t mapped_size;
    struct rotation rotation;
};

/* The name that -o gives to the trace of that process. Free it. */
char *trace_file_name(const char *output, int pid);

/* Moves an earlier trace aside and starts a new one. On failure the folder is as it was. */
bool trace_file_create(struct trace_file *file, const struct record_options *options, GError **error);

/* Keeps the new trace for good, and deletes the older one that it displaced. */
void trace_file_keep(struct trace_file *file);

/* Removes the new trace and puts the earlier ones back. False if another file has taken its name. */
bool trace_file_discard(struct trace_file *file);

/* Marks the trace finished. Its unused tail is cut off unless some process still maps it. */
void trace_file_finish(struct trace_file *file, bool still_mapped);

void trace_file_close(struct trace_file *file);

/* Begins a meta record whose fixed part of `size` bytes is followed by `text`. NULL if the trace is full. */
void *trace_file_begin_text(struct trace_header *trace, size_t size, const char *text);

/* Adds a run_meta, if there is room. */
void trace_file_describe(struct trace_header *trace, enum run_text what, const char *text);

#endif
