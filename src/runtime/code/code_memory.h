/*
 * Writing to memory that must be executable.
 *
 * Under MemoryDenyWriteExecute no page may be writable and executable, or become executable. But new shared pages may
 * be mapped executable, and filled through a writable duplicate. They then replace the old pages.
 */
#ifndef ICHNAEA_RUNTIME_CODE_CODE_MEMORY_H
#define ICHNAEA_RUNTIME_CODE_CODE_MEMORY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* All need the runtime lock. */

/* Makes pages of ours ready for code_memory_write. Only those that it has written are sure to be executable. */
bool code_memory_prepare(uintptr_t start, size_t size);

bool code_memory_write(uintptr_t to, const void *bytes, size_t size);

/* Puts changed copies in place of any readable pages, in one step. They are shared memory, and cannot be written. */
bool code_memory_replace(uintptr_t to, const void *bytes, size_t size);

#endif
