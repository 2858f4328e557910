/*
 * The pool of chunks whose records have been sealed. The sealer hands them back, and writers take them before they add
 * to the file. Lock-free and free of libc, so that the runtime and the tool share it.
 */
#ifndef ICHNAEA_FORMAT_POOL_H
#define ICHNAEA_FORMAT_POOL_H

#include "format/writer.h"

/* The smallest class with room for `payload` bytes. */
unsigned pool_class_for(uint64_t payload);
/* The largest class that the chunk can serve. */
unsigned pool_class_of(uint32_t chunk_size);

/* Whether pool_claim would have to overdraw the class's allowance. */
bool pool_is_exhausted(const struct trace_header *trace, unsigned size_class);

/* An open chunk with room for `payload` bytes: a free one, or else a new one as from trace_claim_chunk. */
struct chunk *pool_claim(struct trace_header *trace, enum chunk_kind kind, uint64_t payload);

void pool_hand_back(struct trace_header *trace, struct chunk *chunk, unsigned size_class);

#endif
