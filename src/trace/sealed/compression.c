#include "trace/sealed/compression.h"

#include "base/packing.h"

ZSTD_CCtx *compressor_create(void)
{
    ZSTD_CCtx *compressor = ZSTD_createCCtx();
    ZSTD_CCtx_setParameter(compressor, ZSTD_c_compressionLevel, 1);
    ZSTD_CCtx_setParameter(compressor, ZSTD_c_checksumFlag, 1);
    return compressor;
}

static void compress_part(ZSTD_CCtx *compressor, const GString *part, ZSTD_EndDirective directive, GString *out)
{
    ZSTD_inBuffer input = {.src = part->str, .size = part->len};
    size_t unflushed = 0;
    do {
        const size_t room = ZSTD_compressBound(part->len + unflushed);
        ZSTD_outBuffer output = {.dst = packing_room(out, room), .size = room};
        unflushed = ZSTD_compressStream2(compressor, &output, &input, directive);
        if (ZSTD_isError(unflushed)) {
            g_error("cannot compress: %s", ZSTD_getErrorName(unflushed));
        }
        out->len += output.pos;
    } while (input.pos < input.size || (directive != ZSTD_e_continue && unflushed != 0));
}

void compress_parts(ZSTD_CCtx *compressor, GString *const *parts, size_t count, GString *out)
{
    enum { WORTH_OWN_TABLES = 256 };
    size_t total = 0;
    for (size_t i = 0; i < count; i++) {
        total += parts[i]->len;
    }
    ZSTD_CCtx_setPledgedSrcSize(compressor, total);
    for (size_t i = 0; i + 1 < count; i++) {
        compress_part(compressor, parts[i], parts[i]->len >= WORTH_OWN_TABLES ? ZSTD_e_flush : ZSTD_e_continue, out);
    }
    compress_part(compressor, parts[count - 1], ZSTD_e_end, out);
}

bool decompress_at(ZSTD_DCtx *decompressor, const struct byte_source *source, uint64_t offset, uint64_t size,
                   uint64_t limit, GString *plain)
{
    /* A zstd block takes at least 4 bytes for its 128 KiB, which bounds what a header can claim. */
    enum { BEST_RATIO = 32768 };
    if (size > source->size || size > ZSTD_compressBound(limit)) {
        return false;
    }
    g_autofree void *packed = g_malloc(size + 1);
    if (byte_source_read(source, offset, packed, size) != size) {
        return false;
    }
    const uint64_t plain_size = ZSTD_getFrameContentSize(packed, size);
    if (plain_size > limit || plain_size / BEST_RATIO > size) {
        return false;
    }
    g_string_set_size(plain, plain_size);
    return ZSTD_decompressDCtx(decompressor, plain->str, plain_size, packed, size) == plain_size;
}
