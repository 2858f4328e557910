#include "trace/replay/streams.h"

#include "format/writer.h"

#include <unistd.h>

#define SMALLEST_CHUNK (UINT64_C(16) * TRACE_PAGE)
#define LARGEST_CHUNK (UINT64_C(256) << 20)

struct extent stream_locate(const struct raw_file *file, enum chunk_kind kind, uint64_t position)
{
    for (guint i = 0; i < file->chunks->len; i++) {
        const struct chunk_view *chunk = file->chunks->pdata[i];
        const uint64_t room = chunk->kind == kind ? chunk->size - sizeof(struct chunk) : 0;
        if (position < room) {
            const uint64_t offset = chunk->offset + sizeof(struct chunk) + position;
            return (struct extent){offset, MIN(room - position, file->source.size - MIN(file->source.size, offset))};
        }
        position -= room;
    }
    return (struct extent){0};
}

GString *stream_read(const struct raw_file *file, enum chunk_kind kind, uint64_t size)
{
    GString *bytes = g_string_new(NULL);
    for (struct extent rest; bytes->len < size && (rest = stream_locate(file, kind, bytes->len)).size != 0;) {
        const size_t done = bytes->len;
        g_string_set_size(bytes, done + MIN(rest.size, size - done));
        byte_source_read(&file->source, rest.offset, bytes->str + done, bytes->len - done);
    }
    return bytes;
}

/* The mapping is not used, since the pages would stay in the recorder's memory and a full disk would be a SIGBUS. */
static bool write_at(const struct raw_file *file, uint64_t offset, const void *bytes, size_t size)
{
    return lseek(file->source.descriptor, (off_t)offset, SEEK_SET) >= 0 &&
           write_fully(file->source.descriptor, bytes, size);
}

/* Chunks grow with the stream, so that they stay few. What is not yet written takes no disk space. */
static bool add_chunk(struct raw_file *file, enum chunk_kind kind, uint64_t stream_size)
{
    const uint64_t left = file->mapped.size - MIN(file->mapped.size, file->shared->end);
    const uint64_t size = CLAMP(MIN(stream_size / 2, left / 16), SMALLEST_CHUNK, LARGEST_CHUNK) & -(uint64_t)TRACE_PAGE;
    const uint64_t offset = trace_claim_range(file->shared, kind, size);
    const uint32_t magic = CHUNK_MAGIC;
    const bool added =
        offset >= file->scanned && offset + size <= file->mapped.size &&
        write_at(file, offset, &(struct chunk){.kind = kind, .size = (uint32_t)size}, sizeof(struct chunk)) &&
        write_at(file, offset, &magic, sizeof magic);
    raw_file_find_chunks(file);
    return added;
}

bool stream_write(struct raw_file *file, enum chunk_kind kind, uint64_t position, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        struct extent rest = stream_locate(file, kind, position + done);
        if (rest.size == 0 && add_chunk(file, kind, position + size)) {
            rest = stream_locate(file, kind, position + done);
        }
        const size_t part = MIN(rest.size, size - done);
        if (part == 0 || !write_at(file, rest.offset, (const char *)bytes + done, part)) {
            return false;
        }
        done += part;
    }
    return true;
}
