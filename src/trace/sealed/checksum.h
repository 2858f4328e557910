/* CRC-32. zstd's own checksum covers only what a frame unpacks to, and not the bytes in and around the frame. */
#ifndef ICHNAEA_TRACE_SEALED_CHECKSUM_H
#define ICHNAEA_TRACE_SEALED_CHECKSUM_H

#include "base/byte_source.h"

/* Each continues `crc`, which starts as 0. */
uint32_t checksum_add(uint32_t crc, const void *bytes, size_t size);
uint32_t checksum_add_range(uint32_t crc, const struct byte_source *source, uint64_t start, uint64_t end);

#endif
