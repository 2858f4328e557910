#include "trace/sealed/checksum.h"

#include <libdeflate.h>

uint32_t checksum_add(uint32_t crc, const void *bytes, size_t size)
{
    return libdeflate_crc32(crc, bytes, size);
}

uint32_t checksum_add_range(uint32_t crc, const struct byte_source *source, uint64_t start, uint64_t end)
{
    uint8_t piece[32 * 1024];
    for (uint64_t offset = start; offset < end; offset += sizeof piece) {
        crc = checksum_add(crc, piece, byte_source_read(source, offset, piece, MIN(end - offset, sizeof piece)));
    }
    return crc;
}
