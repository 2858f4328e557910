/* A raw trace's header and the list of its chunks, as last seen. The file may be changing. */
#ifndef ICHNAEA_TRACE_REPLAY_RAW_FILE_H
#define ICHNAEA_TRACE_REPLAY_RAW_FILE_H

#include "base/byte_source.h"
#include "format/records.h"

struct chunk_view {
    uint64_t offset; /* of its header */
    uint32_t kind;
    uint32_t size;
    uint32_t length;
    uint32_t consumed; /* bytes of it that have been replayed */
    uint32_t generation;
    uint32_t pid; /* of the writer at `consumed` */
    uint32_t tid;
    uint32_t space;
    uint32_t sealed_by; /* for the sealer: the checkpoint after which the chunk may be reused, or 0 */
    bool open;
    struct clock_pair claimed;
    uint64_t next_time; /* of the record at `consumed` */
    uint8_t *copy;      /* the bytes from `consumed` on, if the chunk may be recycled meanwhile; else NULL */
};

struct extent {
    uint64_t offset;
    uint64_t size;
};

struct raw_file {
    struct byte_source source;
    struct trace_header *shared; /* the recorder's mapping, if this is its sealer; else NULL */
    struct byte_source mapped;   /* the same, or else `source`. It is only for chunks, which have no holes */
    struct trace_header header;
    GPtrArray *chunks; /* struct chunk_view, as they were found */
    GArray *gaps;      /* struct extent: where a chunk may still be being claimed */
    uint64_t scanned;
    uint64_t used_bytes;
    bool running;
    bool following; /* it will be scanned again */
    bool truncated;
    bool damaged;
};

/* Takes over the source, and reads the header. */
void raw_file_init(struct raw_file *file, const struct byte_source *source);
void raw_file_deinit(struct raw_file *file);

/* For the recorder: chunks are then read through its mapping of the file. */
void raw_file_share(struct raw_file *file, struct trace_header *mapping, uint64_t size);

/* Whether any process may still write. */
bool raw_file_has_writers(const struct raw_file *file);

/* Call this once no process writes any more. The next scan is then the last, and rereads every chunk's header. */
void raw_file_stop_following(struct raw_file *file);

/* Brings the header and the chunks up to date. */
void raw_file_scan(struct raw_file *file);

/* Only adds the new chunks to the list, as if they were empty. */
void raw_file_find_chunks(struct raw_file *file);

/* Copies the records that have yet to be replayed, so that their chunks may be recycled. False if they are too many. */
bool raw_file_copy_records(struct raw_file *file);

static inline bool chunk_is_timed(const struct chunk_view *chunk)
{
    return chunk->kind == CHUNK_EVENTS || chunk->kind == CHUNK_KERNEL;
}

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
    return byte_source_read(&file->mapped, chunk->offset + sizeof(struct chunk) + position, buffer, size);
}

#endif
