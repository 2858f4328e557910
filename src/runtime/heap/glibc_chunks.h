/* The size of a block that glibc allocated before we came, from the header that precedes it. The guard is open. */
#ifndef ICHNAEA_RUNTIME_HEAP_GLIBC_CHUNKS_H
#define ICHNAEA_RUNTIME_HEAP_GLIBC_CHUNKS_H

#include <stddef.h>
#include <stdint.h>

/* Its usable size, or 0 unless the headers around the address say that a block in use starts there. */
size_t glibc_block_size(uintptr_t address);

#endif
