/* Bytes in a file or in memory. Files are read rather than mapped, since a mapping turns truncation, or a hole on a
 * full disk, into SIGBUS. */
#ifndef ICHNAEA_BASE_BYTE_SOURCE_H
#define ICHNAEA_BASE_BYTE_SOURCE_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct byte_source {
    int descriptor; /* -1 for memory */
    const uint8_t *memory;
    uint64_t size;
};

/* Fails unless the path is a regular file. */
bool byte_source_open(struct byte_source *source, const char *path, GError **error);
/* Takes over the descriptor. */
void byte_source_from_descriptor(struct byte_source *source, int descriptor);
void byte_source_from_memory(struct byte_source *source, const void *bytes, size_t size);
void byte_source_close(struct byte_source *source);

/* Updates `size`, as the file may have grown. */
void byte_source_measure(struct byte_source *source);

/* Returns how many bytes there were, and zeroes the rest of the buffer. */
size_t byte_source_read(const struct byte_source *source, uint64_t offset, void *buffer, size_t size);
/* The first offset from this one on that is not in a hole, or the size. */
uint64_t byte_source_skip_hole(const struct byte_source *source, uint64_t offset);

/* Writes all the bytes, or returns false with errno set. */
bool write_fully(int descriptor, const void *bytes, size_t size);

#endif
