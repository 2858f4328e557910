#include "trace/sealed/file_writer.h"

#include "base/packing.h"
#include "trace/sealed/checksum.h"
#include "trace/sealed/compression.h"
#include "trace/sealed/layout.h"

#include <errno.h>
#include <unistd.h>

struct file_writer {
    int descriptor;
    int failure;
    uint64_t size;
    uint64_t cost;
    uint32_t crc;
    ZSTD_CCtx *compressor;
    GString *row;
    GString *table;
    uint32_t rows;
};

/* `previous` is the row before, or NULL. */
typedef void row_writer(GString *out, const void *row, const void *previous);

/* An optional reference is 1 + the row's index. */
#define REFERENCE(row) ((row) != NULL ? (row)->index + 1 : 0)

static void emit_unsummed(struct file_writer *writer, const void *bytes, size_t size)
{
    if (writer->failure == 0 && !write_fully(writer->descriptor, bytes, size)) {
        writer->failure = errno;
    }
    writer->size += size;
}

static void emit(struct file_writer *writer, const void *bytes, size_t size)
{
    writer->crc = checksum_add(writer->crc, bytes, size);
    emit_unsummed(writer, bytes, size);
}

static void end_row(struct file_writer *writer)
{
    put_part(writer->table, writer->row);
    writer->rows++;
}

static void end_table(struct file_writer *writer, enum section_kind kind)
{
    if (writer->rows == 0) {
        return;
    }
    struct section_header header = {.kind = kind, .rows = writer->rows};
    g_autoptr(GString) section = g_string_new_len((const char *)&header, sizeof header);
    compress_parts(writer->compressor, &writer->table, 1, section);
    header.size = section->len - sizeof header;
    memcpy(section->str, &header, sizeof header);
    emit(writer, section->str, section->len);
    writer->cost += table_cost(writer->rows, writer->table->len);
    writer->table->len = 0;
    writer->rows = 0;
}

static void write_table(struct file_writer *writer, enum section_kind kind, const GPtrArray *rows, row_writer *put_row)
{
    /* Every trace has the empty stack. */
    for (guint i = kind == SECTION_STACKS; i < rows->len; i++) {
        put_row(writer->row, rows->pdata[i], i != 0 ? rows->pdata[i - 1] : NULL);
        end_row(writer);
    }
    end_table(writer, kind);
}

static void put_numbers(GString *out, const uint64_t *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        put_number(out, numbers[i]);
    }
}

#define PUT_NUMBERS(out, ...)                                                                                          \
    put_numbers(out, (const uint64_t[]){__VA_ARGS__}, sizeof((const uint64_t[]){__VA_ARGS__}) / sizeof(uint64_t))

static void write_summary(struct file_writer *writer, const struct trace *trace)
{
    const struct trace_summary *summary = &trace->summary;
    const struct trace_config *config = &summary->config;
    PUT_NUMBERS(writer->row,
                (summary->complete ? SUMMARY_COMPLETE : 0) | (summary->verified ? SUMMARY_VERIFIED : 0) |
                    (summary->running ? SUMMARY_RUNNING : 0),
                config->options, config->backend, config->depth, config->ring_size, config->alloc_min,
                config->alloc_max, summary->started_realtime_ns, summary->duration_ns, summary->lost,
                summary->overwritten, summary->traps, summary->other_traps, EVENT_KIND_COUNT);
    put_numbers(writer->row, summary->events_by_kind, EVENT_KIND_COUNT);
    put_number(writer->row, config->architecture);
    PUT_NUMBERS(writer->row, summary->gapless_from_ns, ~summary->gapless_until_ns);
    end_row(writer);
    end_table(writer, SECTION_SUMMARY);

    for (enum text_list list = 0; list < TEXT_LIST_COUNT; list++) {
        for (guint i = 0; trace->texts[list]->pdata[i] != NULL; i++) {
            put_number(writer->row, list);
            put_string(writer->row, trace->texts[list]->pdata[i]);
            end_row(writer);
        }
    }
    end_table(writer, SECTION_TEXTS);
}

static void put_process(GString *out, const void *row, G_GNUC_UNUSED const void *previous)
{
    const struct trace_process *process = row;
    PUT_NUMBERS(out, process->pid, process->parent_pid, process->state);
    put_string(out, process->name);
    PUT_NUMBERS(out, process->signal, process->outlived, process->crash.tid, process->crash.stack,
                (uint32_t)process->crash.code, process->crash.address);
    const struct crash_state *state = process->crash_state;
    const size_t state_size = state != NULL ? sizeof *state + state->stack_size : 0;
    put_number(out, state_size);
    text_bytes(out, state, state_size);
    PUT_NUMBERS(out, process->has_exit_status, process->exit_status);
}

static void put_fork(GString *out, const void *row, G_GNUC_UNUSED const void *previous)
{
    const struct forked_space *fork = row;
    PUT_NUMBERS(out, fork->id, fork->parent, fork->fork_seq);
}

static void put_thread(GString *out, const void *row, G_GNUC_UNUSED const void *previous)
{
    const struct thread *thread = row;
    PUT_NUMBERS(out, thread->pid, thread->tid, thread->space);
    put_string(out, thread->program);
}

static void put_type(GString *out, const void *row, G_GNUC_UNUSED const void *previous)
{
    const struct type *type = row;
    put_string(out, type->name);
    PUT_NUMBERS(out, type->kind, type->size, type->is_signed, REFERENCE(type->element), type->count);
    for (uint32_t i = 0; i < type->count; i++) {
        if (type->kind == TYPE_ENUM) {
            put_string(out, type->enumerators[i].name);
            put_delta(out, type->enumerators[i].value);
        } else {
            const struct type_member *member = &type->members[i];
            put_string(out, member->name);
            PUT_NUMBERS(out, REFERENCE(member->type), member->offset, member->bit_offset, member->bit_size);
        }
    }
    PUT_NUMBERS(out, type->role, type->notation, type->tag_size, type->stride, REFERENCE(type->plain));
    put_delta(out, (uint64_t)type->first_index);
    put_delta(out, (uint64_t)(int64_t)type->tag_offset);
    for (uint32_t i = 0; type->role == ROLE_VARIANTS && i < type->count; i++) {
        PUT_NUMBERS(out, type->members[i].is_default, type->members[i].tag);
    }
    put_number(out, type->is_atomic);
}

static void put_frame(GString *out, const void *row, G_GNUC_UNUSED const void *previous)
{
    const struct frame *frame = row;
    put_string(out, frame->function);
    put_string(out, g_strcmp0(frame->plain_name, frame->function) != 0 ? frame->plain_name : NULL);
    put_string(out, frame->path);
    put_string(out, frame->module);
    put_string(out, frame->build_id);
    PUT_NUMBERS(out, frame->line, frame->offset,
                (frame->inlined ? FRAME_INLINED : 0) | (frame->in_libc ? FRAME_IN_LIBC : 0) |
                    (frame->in_system ? FRAME_IN_SYSTEM : 0));
}

/* Successive stacks mostly differ in their innermost frames. */
static void put_stack(GString *out, const void *row, const void *previous)
{
    const struct stack *stack = row;
    const struct stack *before = previous;
    uint32_t shared = 0;
    while (shared < MIN(MIN(stack->depth, before->depth), STACK_MAX_SHARED) &&
           stack->frames[stack->depth - 1 - shared] == before->frames[before->depth - 1 - shared]) {
        shared++;
    }
    PUT_NUMBERS(out, shared, stack->depth - shared);
    for (uint32_t i = 0; i < stack->depth - shared; i++) {
        put_number(out, REFERENCE(stack->frames[i]));
    }
}

static void put_class(GString *out, const void *row, G_GNUC_UNUSED const void *previous)
{
    const struct object_class *class = row;
    put_string(out, class->name);
    PUT_NUMBERS(out, class->origin, REFERENCE(class->type), class->bit_offset, class->bit_size, class->is_inferred,
                class->wrapper_frames);
    put_string(out, class->frame_layout);
}

static void put_object(GString *out, const void *row, const void *previous)
{
    static const struct object none;
    const struct object *object = row;
    const struct object *before = previous != NULL ? previous : &none;
    put_delta(out, (uint64_t)object->id - before->id);
    put_delta(out, object->address - before->address);
    put_delta(out, object->watch_seq - before->watch_seq);
    put_delta(out, object->unwatch_seq - before->unwatch_seq);
    PUT_NUMBERS(out, REFERENCE(object->class), object->size, object->space, object->shared, object->reads,
                object->writes, object->updates, object->unseen, REFERENCE(object->freed_by),
                REFERENCE(object->allocated_by));
}

static void put_point(GString *out, const void *row, G_GNUC_UNUSED const void *previous)
{
    const struct point *point = row;
    put_string(out, point->name);
    PUT_NUMBERS(out, point->signed_args, point->has_prototype, REFERENCE(point->result), point->parameter_count);
    for (uint32_t i = 0; i < point->parameter_count; i++) {
        put_string(out, point->parameters[i].name);
        put_number(out, REFERENCE(point->parameters[i].type));
    }
}

static void put_count(GString *out, const void *row, G_GNUC_UNUSED const void *previous)
{
    const struct access_count *count = row;
    PUT_NUMBERS(out, REFERENCE(count->object), REFERENCE(count->stack), count->via, count->reads, count->writes,
                count->updates);
}

static void put_address(GString *out, const void *row, G_GNUC_UNUSED const void *previous)
{
    const struct named_address *entry = row;
    PUT_NUMBERS(out, entry->address, entry->image, entry->from_seq);
    put_string(out, entry->name);
}

static void put_site(GString *out, const void *row, G_GNUC_UNUSED const void *previous)
{
    const struct site_cost *site = row;
    PUT_NUMBERS(out, REFERENCE(site->stack), site->fate, site->is_syscall, site->traps, site->neighbour_hits);
    put_string(out, site->neighbour);
}

static void put_source_line(GString *out, const void *row, const void *previous)
{
    const struct source_line *line = row;
    const struct source_line *before = previous;
    put_string(out, before != NULL && strcmp(before->path, line->path) == 0 ? NULL : line->path);
    put_number(out, line->line);
    put_string(out, line->text);
}

/* Past the source's end it copies zeros. */
static void copy_part(struct file_writer *writer, const struct file_part *part, bool is_summed)
{
    enum { PIECE = 256 * 1024 };
    void *buffer = g_malloc(MIN(part->size, PIECE));
    for (uint64_t done = 0; done < part->size && writer->failure == 0; done += PIECE) {
        const size_t length = MIN(part->size - done, PIECE);
        if (byte_source_read(part->source, part->offset + done, buffer, length) != length &&
            done < part->source->size) {
            writer->failure = EIO;
        }
        (is_summed ? emit : emit_unsummed)(writer, buffer, length);
    }
    g_free(buffer);
}

static void copy_section(struct file_writer *writer, enum section_kind kind, const struct file_part *parts,
                         size_t count)
{
    struct section_header header = {.kind = kind};
    for (size_t i = 0; i < count; i++) {
        header.size += parts[i].size;
    }
    emit(writer, &header, sizeof header);
    for (size_t i = 0; i < count; i++) {
        copy_part(writer, &parts[i], kind != SECTION_EVENTS);
    }
}

static void write_events(struct file_writer *writer, const GArray *index, const GArray *blocks)
{
    for (guint i = 0; i < index->len; i++) {
        const struct block_entry *entry = &g_array_index(index, struct block_entry, i);
        PUT_NUMBERS(writer->row, entry->size, entry->events, entry->crc);
        end_row(writer);
    }
    end_table(writer, SECTION_BLOCKS);
    copy_section(writer, SECTION_EVENTS, (const struct file_part *)(void *)blocks->data, blocks->len);
}

static void reserve_checksum(struct file_writer *writer)
{
    const struct section_header header = {.kind = SECTION_CHECKSUM, .size = sizeof(struct file_checksum)};
    emit(writer, &header, sizeof header);
    emit_unsummed(writer, &(struct file_checksum){0}, sizeof(struct file_checksum));
}

static void fill_in_checksum(struct file_writer *writer)
{
    const struct file_checksum checksum = {.file_size = writer->size, .crc = writer->crc};
    if (writer->failure == 0 && lseek(writer->descriptor, FILE_CHECKSUM_OFFSET, SEEK_SET) < 0) {
        writer->failure = errno;
    }
    emit_unsummed(writer, &checksum, sizeof checksum);
}

int sealed_write(const struct trace *trace, const GArray *blocks, int descriptor)
{
    struct file_writer writer = {.descriptor = descriptor,
                                 .compressor = compressor_create(),
                                 .row = g_string_new(NULL),
                                 .table = g_string_new(NULL)};
    emit(&writer, &(struct trace_preamble){TRACE_MAGIC, TRACE_VERSION, LAYOUT_SEALED}, sizeof(struct trace_preamble));
    reserve_checksum(&writer);
    write_summary(&writer, trace);
    write_table(&writer, SECTION_PROCESSES, trace->processes, put_process);
    write_table(&writer, SECTION_FORKS, trace->forks, put_fork);
    write_table(&writer, SECTION_THREADS, trace->threads, put_thread);
    write_table(&writer, SECTION_TYPES, trace->types, put_type);
    write_table(&writer, SECTION_FRAMES, trace->frames, put_frame);
    write_table(&writer, SECTION_STACKS, trace->stacks, put_stack);
    write_table(&writer, SECTION_CLASSES, trace->classes, put_class);
    write_table(&writer, SECTION_OBJECTS, trace->objects, put_object);
    write_table(&writer, SECTION_POINTS, trace->points, put_point);
    write_table(&writer, SECTION_COUNTS, trace->counts, put_count);
    write_table(&writer, SECTION_ADDRESSES, trace->named_addresses, put_address);
    write_events(&writer, trace->blocks, blocks);
    write_table(&writer, SECTION_SITES, trace->sites, put_site);
    write_table(&writer, SECTION_SOURCES, trace->source_lines, put_source_line);

    const uint64_t least_size = (writer.cost - MIN(writer.cost, TABLE_BUDGET)) / TABLE_BUDGET_PER_BYTE;
    copy_section(
        &writer, SECTION_END,
        &(struct file_part){&(struct byte_source){.descriptor = -1}, 0, least_size - MIN(least_size, writer.size)}, 1);
    fill_in_checksum(&writer);

    ZSTD_freeCCtx(writer.compressor);
    g_string_free(writer.row, TRUE);
    g_string_free(writer.table, TRUE);
    return writer.failure;
}
