#include "trace/sealed/file_reader.h"

#include "base/progress.h"
#include "trace/sealed/block_reader.h"
#include "trace/sealed/checksum.h"
#include "trace/sealed/compression.h"
#include "trace/sealed/rows.h"

struct file_reader {
    struct trace *trace;
    ZSTD_DCtx *decompressor;
    uint64_t budget;
    uint32_t last_kind;
    struct file_checksum checksum;
    uint64_t events_start; /* 0 until that section is met */
    uint64_t events_end;
    uint64_t end; /* of the last section */
    bool wants_summary_only;
    bool unlike_first_release; /* release 0.1.0 would not have written it so */
};

static bool read_table(struct file_reader *reader, const struct section_header *header, uint64_t offset)
{
    struct trace *trace = reader->trace;
    GString *plain = g_string_new(NULL);
    const bool unpacked = decompress_at(reader->decompressor, &trace->file, offset, header->size,
                                        reader->budget / TABLE_COST_PER_BYTE, plain);
    const size_t size = plain->len;
    struct cursor rows = cursor_over(arena_adopt(&trace->arena, g_string_free(plain, FALSE)), size);
    if (!unpacked || table_cost(header->rows, size) > reader->budget) {
        return false;
    }
    reader->budget -= table_cost(header->rows, size);

    row_reader *read_row = row_reader_for(header->kind);
    for (uint32_t i = 0; i < header->rows; i++) {
        struct cursor row = cursor_part(&rows);
        if (rows.failed || !read_row(trace, &row)) {
            return false;
        }
        reader->unlike_first_release |= cursor_left(&row) != 0;
    }
    return cursor_left(&rows) == 0;
}

/* Keeps the blocks that lie wholly in the file. False unless that is all of them. */
static bool place_blocks(struct trace *trace, uint64_t offset, uint64_t size)
{
    const uint64_t end = offset + MIN(size, trace->file.size - offset);
    for (guint i = 0; i < trace->blocks->len; i++) {
        struct block_entry *entry = &g_array_index(trace->blocks, struct block_entry, i);
        if (entry->size > end - offset) {
            g_array_set_size(trace->blocks, i);
            return false;
        }
        entry->offset = offset;
        entry->first_seq = trace->summary.events + 1;
        offset += entry->size;
        trace->summary.events += entry->events;
    }
    return offset == end;
}

static bool is_all_zeros(const struct byte_source *file, uint64_t offset, uint64_t size)
{
    static const uint8_t zeros[4096];
    uint8_t piece[sizeof zeros];
    for (uint64_t done = 0; done < MIN(size, file->size); done += sizeof piece) {
        if (memcmp(piece, zeros, byte_source_read(file, offset + done, piece, MIN(size - done, sizeof piece))) != 0) {
            return false;
        }
    }
    return true;
}

static bool read_section(struct file_reader *reader, const struct section_header *header, uint64_t offset)
{
    struct trace *trace = reader->trace;
    if (header->kind == SECTION_CHECKSUM && offset == FILE_CHECKSUM_OFFSET) {
        byte_source_read(&trace->file, offset, &reader->checksum, sizeof reader->checksum);
        trace->has_checksums = true;
        return true;
    }
    if (header->kind > SECTION_END) {
        reader->unlike_first_release = true;
        return true;
    }
    if (header->kind <= reader->last_kind) {
        return false;
    }
    reader->last_kind = header->kind;
    if (header->kind == SECTION_EVENTS) {
        reader->events_start = offset;
        reader->events_end = offset + header->size;
        reader->unlike_first_release |= header->rows != 0;
        return place_blocks(trace, offset, header->size);
    }
    if (header->kind == SECTION_END) {
        reader->end = offset + header->size;
        reader->unlike_first_release |= header->rows != 0 || !is_all_zeros(&trace->file, offset, header->size);
        return reader->events_start != 0;
    }
    return read_table(reader, header, offset);
}

/* NULL, or what is wrong. */
static const char *read_sections(struct file_reader *reader)
{
    const struct byte_source *file = &reader->trace->file;
    struct section_header header = {0};
    for (uint64_t offset = sizeof(struct trace_preamble); header.kind != SECTION_END; offset += header.size) {
        const bool has_header = byte_source_read(file, offset, &header, sizeof header) == sizeof header;
        offset += sizeof header;
        const bool valid = has_header && read_section(reader, &header, offset);
        if (!has_header || header.size > file->size - offset) {
            return reader->checksum.file_size == file->size ? DAMAGE_SENTENCE : TRUNCATION_SENTENCE;
        }
        if (!valid) {
            return DAMAGE_SENTENCE;
        }
        if (reader->wants_summary_only && header.kind == SECTION_SUMMARY) {
            break;
        }
    }
    return NULL;
}

/* Returns NULL, or what is wrong. A mismatch does not stop reading, so the undamaged parts stay readable, and a
 * fuzzer's changes reach the decoders. */
static const char *check_whole_file(const struct file_reader *reader)
{
    const struct byte_source *file = &reader->trace->file;
    if (reader->end != file->size) {
        return "The trace is damaged: other bytes follow its end.";
    }
    if (!reader->trace->has_checksums) {
        struct trace_preamble preamble;
        byte_source_read(file, 0, &preamble, sizeof preamble);
        return reader->unlike_first_release || preamble.layout != LAYOUT_SEALED ? DAMAGE_SENTENCE : NULL;
    }
    uint32_t crc = checksum_add_range(0, file, 0, FILE_CHECKSUM_OFFSET);
    crc = checksum_add_range(crc, file, FILE_CHECKSUM_OFFSET + sizeof reader->checksum, reader->events_start);
    crc = checksum_add_range(crc, file, reader->events_end, file->size);
    return reader->checksum.crc == crc && reader->checksum.file_size == file->size ? NULL : CHECKSUM_SENTENCE;
}

static struct file_reader begin(const struct byte_source *source)
{
    struct trace *trace = trace_create();
    trace->file = *source;
    trace->summary.sealed = true;
    return (struct file_reader){.trace = trace,
                                .decompressor = ZSTD_createDCtx(),
                                .budget = TABLE_BUDGET + TABLE_BUDGET_PER_BYTE * source->size};
}

struct trace *sealed_read_summary(const struct byte_source *source)
{
    struct file_reader reader = begin(source);
    reader.wants_summary_only = true;
    if (read_sections(&reader) != NULL) {
        g_clear_pointer(&reader.trace, trace_close);
    }
    ZSTD_freeDCtx(reader.decompressor);
    return reader.trace;
}

struct trace *sealed_read(const struct byte_source *source)
{
    struct file_reader reader = begin(source);
    struct trace *trace = reader.trace;
    const char *problem = read_sections(&reader);
    problem = problem != NULL ? problem : check_whole_file(&reader);
    if (problem != NULL) {
        trace_note_damage(trace, problem);
    }
    /* Release 0.1.0 marked a trace with no process as complete. */
    trace_require_process(trace);
    if (reader.events_start == 0) {
        g_array_set_size(trace->blocks, 0);
    }
    ZSTD_freeDCtx(reader.decompressor);
    return trace;
}

void sealed_verify_events(struct trace *trace)
{
    struct block_reader *reader = block_reader_create(trace);
    for (guint i = 0; i < trace->blocks->len; i++) {
        const struct block_entry *entry = &g_array_index(trace->blocks, struct block_entry, i);
        progress_show("Checking the trace", entry->first_seq, trace->summary.events);
        block_reader_verify(reader, entry);
    }
    progress_clear();
    block_reader_destroy(reader);
}
