/* The 64-bit FNV-1a hash. The tool and the runtime must agree on it, since it gives the keys of described symbols. */
#ifndef ICHNAEA_FORMAT_FNV_H
#define ICHNAEA_FORMAT_FNV_H

#include <stdint.h>

#define FNV_START UINT64_C(0xcbf29ce484222325)

static inline uint64_t fnv_add_byte(uint64_t hash, uint8_t byte)
{
    return (hash ^ byte) * UINT64_C(0x100000001b3);
}

/* The NUL at the end does not count. */
static inline uint64_t fnv_add_text(uint64_t hash, const char *text)
{
    for (; *text != '\0'; text++) {
        hash = fnv_add_byte(hash, (uint8_t)*text);
    }
    return hash;
}

#endif
