/* The size of one of musl's blocks, from the header that precedes it. */
#ifndef ICHNAEA_RUNTIME_WATCH_MUSL_SLOTS_H
#define ICHNAEA_RUNTIME_WATCH_MUSL_SLOTS_H

#include <stddef.h>
#include <stdint.h>

/* These lie between any two blocks. */
#define MUSL_HEADER_BYTES 4U

/* The size that was asked for, or 0 if no live block starts there. The guard is open. */
size_t musl_block_size(uintptr_t address);

#endif
