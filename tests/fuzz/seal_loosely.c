/* Seals a trace with no zstd checksums and next to no compression, so that a changed byte gets through zstd to the
 * decoder. The file's own checksums stop nothing: the reader notes a mismatch and goes on. */
#include "base/output.h"
#include "trace/store/seal.h"

#include <zstd.h>

/* The linker's --wrap gives these their meaning. */
size_t __real_ZSTD_CCtx_setParameter(ZSTD_CCtx *compressor, ZSTD_cParameter parameter, int value);
size_t __wrap_ZSTD_CCtx_setParameter(ZSTD_CCtx *compressor, ZSTD_cParameter parameter, int value);

size_t __wrap_ZSTD_CCtx_setParameter(ZSTD_CCtx *compressor, ZSTD_cParameter parameter, int value)
{
    if (parameter == ZSTD_c_compressionLevel) {
        value = ZSTD_minCLevel();
    }
    return __real_ZSTD_CCtx_setParameter(compressor, parameter, parameter == ZSTD_c_checksumFlag ? 0 : value);
}

int main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    for (int i = 1; i < argc; i++) {
        if (!trace_seal(argv[i], &error)) {
            complain("%s", error->message);
            return 1;
        }
    }
    return 0;
}
