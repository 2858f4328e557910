/* Tables and event blocks are each one zstd frame, with its size and a checksum. */
#ifndef ICHNAEA_TRACE_SEALED_COMPRESSION_H
#define ICHNAEA_TRACE_SEALED_COMPRESSION_H

#include "base/byte_source.h"

#include <zstd.h>

ZSTD_CCtx *compressor_create(void);

/* Appends one frame that holds all the parts. Each large part gets entropy tables of its own. */
void compress_parts(ZSTD_CCtx *compressor, GString *const *parts, size_t count, GString *out);

/* Replaces `plain` with the frame that lies there. False if it is damaged, cut short or more than `limit` long. */
bool decompress_at(ZSTD_DCtx *decompressor, const struct byte_source *source, uint64_t offset, uint64_t size,
                   uint64_t limit, GString *plain);

#endif
