/* Writing to a mapped raw trace. Lock-free and free of libc, so that the runtime and the tool share it. */
#ifndef ICHNAEA_FORMAT_WRITER_H
#define ICHNAEA_FORMAT_WRITER_H

#include "format/plan.h"

#include <stdbool.h>
#include <stddef.h>

/* Each side defines these two. */

/* Backs the pages with disk blocks now, since a full disk under a shared mapping is a SIGBUS later. */
bool trace_host_reserve(void *start, size_t size);
struct clock_pair trace_host_clock(void);

static inline void *trace_at(struct trace_header *trace, uint64_t offset)
{
    return (char *)trace + offset;
}

static inline uint64_t trace_offset_of(const struct trace_header *trace, const void *inside)
{
    return (uint64_t)((const char *)inside - (const char *)trace);
}

/* Starts a trace in a zero-filled mapping of `capacity` bytes. False if there is no room for the header. */
bool trace_init(struct trace_header *trace, uint64_t capacity, const struct trace_config *config);

/* The offset of `size` unused bytes for a chunk, or 0. The last part of the trace is kept for meta chunks, so that
 * events already logged keep their names. */
uint64_t trace_claim_range(struct trace_header *trace, enum chunk_kind kind, uint64_t size);

/* A new open chunk with room for `payload` bytes, or NULL, with a diagnostic, once the trace or the disk is full. */
struct chunk *trace_claim_chunk(struct trace_header *trace, enum chunk_kind kind, uint64_t payload);

/* A zero-filled meta record of at least `size` bytes, or NULL. Fill it in, then publish it. */
void *trace_begin_meta(struct trace_header *trace, uint64_t size);
void trace_publish_meta(void *record, enum meta_type type);

/* Pushes a published record on one of the header's lists. `older` is the record's link. */
void trace_link(struct trace_header *trace, _Atomic uint64_t *newest, const void *record, uint64_t *older);

/* Returns the diagnostic's text in the trace, or NULL if there was no room for it. */
char *trace_report(struct trace_header *trace, enum diagnostic_code code, uint32_t pid, const char *text);

#endif
