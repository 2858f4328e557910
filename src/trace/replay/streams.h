/* The sealer's streams of bytes in a raw trace. Each runs through all the chunks of one kind. */
#ifndef ICHNAEA_TRACE_REPLAY_STREAMS_H
#define ICHNAEA_TRACE_REPLAY_STREAMS_H

#include "trace/replay/raw_file.h"

/* Where the stream lies in the file from `position` to the end of that chunk. The size is 0 past the last chunk. */
struct extent stream_locate(const struct raw_file *file, enum chunk_kind kind, uint64_t position);

/* The stream's first `size` bytes, or as many as there are. */
GString *stream_read(const struct raw_file *file, enum chunk_kind kind, uint64_t size);

/* For the sealer. It adds chunks as needed. False if the trace or the disk has no room. */
bool stream_write(struct raw_file *file, enum chunk_kind kind, uint64_t position, const void *bytes, size_t size);

#endif
