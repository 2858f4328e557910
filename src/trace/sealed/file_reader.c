#include "trace/sealed/file_reader.h"

#include "trace/sealed/compression.h"
#include "trace/sealed/rows.h"

struct file_reader {
    struct trace *trace;
    ZSTD_DCtx *decompressor;
    uint64_t allowance;
    uint32_t last_kind;
    bool has_events;
};

static bool read_table(struct file_reader *reader, const struct section_header *header, uint64_t offset)
{
    struct trace *trace = reader->trace;
    GString *plain = g_string_new(NULL);
    const bool unpacked = decompress_at(reader->decompressor, &trace->file, offset, header->size,
                                        reader->allowance / TABLE_COST_PER_BYTE, plain);
    const size_t size = plain->len;
    struct cursor rows = cursor_over(arena_adopt(&trace->arena, g_string_free(plain, FALSE)), size);
    if (!unpacked || table_cost(header->rows, size) > reader->allowance) {
        return false;
    }
    reader->allowance -= table_cost(header->rows, size);

    row_reader *read_row = row_reader_for(header->kind);
    for (uint32_t i = 0; i < header->rows; i++) {
        struct cursor row = cursor_part(&rows);
        if (rows.failed || !read_row(trace, &row)) {
            return false;
        }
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

static bool read_section(struct file_reader *reader, const struct section_header *header, uint64_t offset)
{
    if (header->kind > SECTION_END) {
        return true;
    }
    if (header->kind <= reader->last_kind) {
        return false;
    }
    reader->last_kind = header->kind;
    if (header->kind == SECTION_EVENTS) {
        reader->has_events = true;
        return place_blocks(reader->trace, offset, header->size);
    }
    return header->kind == SECTION_END || read_table(reader, header, offset);
}

/* NULL, or what is wrong. */
static const char *read_sections(struct file_reader *reader)
{
    const struct byte_source *file = &reader->trace->file;
    struct section_header header = {0};
    for (uint64_t offset = sizeof(struct trace_preamble); header.kind != SECTION_END; offset += header.size) {
        const bool has_header = byte_source_read(file, offset, &header, sizeof header) == sizeof header;
        offset += sizeof header;
        const bool sound = has_header && read_section(reader, &header, offset);
        if (!has_header || header.size > file->size - offset) {
            return TRUNCATION_SENTENCE;
        }
        if (!sound || (header.kind == SECTION_END && !reader->has_events)) {
            return DAMAGE_SENTENCE;
        }
    }
    return NULL;
}

struct trace *sealed_read(const struct byte_source *source)
{
    struct trace *trace = trace_create();
    trace->file = *source;
    trace->summary.sealed = true;
    struct file_reader reader = {.trace = trace,
                                 .decompressor = ZSTD_createDCtx(),
                                 .allowance = TABLE_ALLOWANCE + TABLE_ALLOWANCE_PER_BYTE * source->size};
    const char *problem = read_sections(&reader);
    if (problem != NULL) {
        trace_note_damage(trace, problem);
    }
    if (!reader.has_events) {
        g_array_set_size(trace->blocks, 0);
    }
    ZSTD_freeDCtx(reader.decompressor);
    return trace;
}
