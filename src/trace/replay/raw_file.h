/* A raw trace's header and the list of its chunks, as last seen. The file may be changing. */
#ifndef ICHNAEA_TRACE_REPLAY_RAW_FILE_H
#define ICHNAEA_TRACE_REPLAY_RAW_FILE_H

#include "base/byte_source.h"
#include "format/records.h"

struct chunk_view {
    uint64_t offset; /* of its header */
    uint32_t kind;
    uint32_t length;
    uint32_t consumed; /* bytes of it that have been replayed */
    uint32_t generation;
    uint32_t pid; /* of the writer at `consumed` */
    uint32_t tid;
    uint32_t space;
    bool open;
    struct clock_pair claimed;
    uint64_t next_time; /* of the record at `consumed` */
    uint8_t *copy;      /* in a ring that is being written: the bytes from `consumed` on; else NULL */
};

struct raw_file {
    struct byte_source source;
    struct trace_header header;
    GPtrArray *chunks; /* struct chunk_view, in file order */
    uint64_t scanned;
    uint64_t used_bytes;
    int64_t waiting_since_us;
    bool running;
    bool following;     /* it will be scanned again, so a chunk that is being claimed is waited for */
    bool skips_nothing; /* that wait has no timeout */
    bool truncated;
    bool damaged;
};

/* Takes over the source, and reads the header. */
void raw_file_init(struct raw_file *file, const struct byte_source *source);
void raw_file_deinit(struct raw_file *file);

/* Whether any process may still write. */
bool raw_file_has_writers(const struct raw_file *file);

/* Call this once no process writes any more. The next scan is then the last, and rereads every chunk's header. */
void raw_file_stop_following(struct raw_file *file);

/* Brings the header and the chunks up to date. */
void raw_file_scan(struct raw_file *file);

static inline bool trace_has_diagnostic(const struct trace_header *header, enum diagnostic_code code)
{
    for (size_t i = 0; i < TRACE_DIAGNOSTIC_SLOTS; i++) {
        if (header->diagnostics[i].code == code) {
            return true;
        }
    }
    return false;
}

static inline size_t raw_file_read(const struct raw_file *file, const struct chunk_view *chunk, uint32_t position,
                                   void *buffer, size_t size)
{
    return byte_source_read(&file->source, chunk->offset + sizeof(struct chunk) + position, buffer, size);
}

#endif
