/* Reads and writes at an offset, which fail unless they transfer every byte. A process's memory is such a file too. */
#ifndef ICHNAEA_BASE_FILE_IO_H
#define ICHNAEA_BASE_FILE_IO_H

#include <stdbool.h>
#include <stdint.h>
#include <unistd.h>

static inline bool file_read_at(int descriptor, uint64_t offset, void *bytes, size_t size)
{
    return pread(descriptor, bytes, size, (off_t)offset) == (ssize_t)size;
}

static inline bool file_write_at(int descriptor, uint64_t offset, const void *bytes, size_t size)
{
    return pwrite(descriptor, bytes, size, (off_t)offset) == (ssize_t)size;
}

#endif
