#include "trace/sealed/rows.h"

static uint32_t small_number(struct cursor *row)
{
    return (uint32_t)cursor_number(row);
}

static const void *reference(struct cursor *row, const GPtrArray *table)
{
    const uint64_t index = cursor_number(row) - 1;
    return index < table->len ? table->pdata[index] : NULL;
}

static const void *last_row(const GPtrArray *table)
{
    return table->len != 0 ? table->pdata[table->len - 1] : NULL;
}

static bool read_summary(struct trace *trace, struct cursor *row)
{
    struct trace_summary *summary = &trace->summary;
    const uint32_t bits = small_number(row);
    summary->complete = bits & SUMMARY_COMPLETE;
    summary->verified = bits & SUMMARY_VERIFIED;
    summary->running = bits & SUMMARY_RUNNING;
    summary->config.options = small_number(row);
    summary->config.backend = small_number(row);
    summary->config.depth = small_number(row);
    uint64_t *const numbers[] = {
        &summary->config.ring_size, &summary->config.alloc_min,
        &summary->config.alloc_max, &summary->started_realtime_ns,
        &summary->duration_ns,      &summary->lost,
        &summary->overwritten,      &summary->traps,
        &summary->other_traps,
    };
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++) {
        *numbers[i] = cursor_number(row);
    }
    summary->duration_ns = MIN(summary->duration_ns, INT64_MAX);
    const size_t kinds = cursor_count(row);
    for (size_t i = 0; i < kinds; i++) {
        const uint64_t count = cursor_number(row);
        if (i < EVENT_KIND_COUNT) {
            summary->events_by_kind[i] = count;
        }
    }
    summary->config.architecture = small_number(row);
    summary->gapless_from_ns = cursor_number(row);
    summary->gapless_until_ns = ~cursor_number(row);
    return true;
}

static bool read_text(struct trace *trace, struct cursor *row)
{
    const uint64_t list = cursor_number(row);
    if (list < TEXT_LIST_COUNT) {
        trace_add_text(trace, (enum text_list)list, "%s", cursor_string(row));
    }
    return true;
}

static const struct crash_state *read_crash_state(struct trace *trace, struct cursor part)
{
    const size_t size = cursor_left(&part);
    if (size < sizeof(struct crash_state)) {
        return NULL;
    }
    struct crash_state *state = memcpy(arena_alloc(&trace->arena, size), part.at, size);
    state->stack_size = (uint32_t)MIN(state->stack_size, size - sizeof *state);
    state->message[sizeof state->message - 1] = '\0';
    return state;
}

static bool read_process(struct trace *trace, struct cursor *row)
{
    struct trace_process process = {.pid = small_number(row)};
    process.parent_pid = small_number(row);
    process.state = small_number(row);
    process.name = cursor_string(row);
    process.signal = small_number(row);
    process.outlived = cursor_number(row) != 0;
    process.crash.tid = small_number(row);
    process.crash.stack = small_number(row);
    process.crash.code = (int32_t)small_number(row);
    process.crash.address = cursor_number(row);
    process.crash_state = read_crash_state(trace, cursor_part(row));
    process.has_exit_status = cursor_number(row) != 0;
    process.exit_status = (uint8_t)cursor_number(row);
    trace_add_row(trace, trace->processes, &process, sizeof process);
    return true;
}

static bool read_fork(struct trace *trace, struct cursor *row)
{
    const uint32_t child = small_number(row);
    const uint32_t parent = small_number(row);
    trace_add_fork(trace, child, parent, cursor_number(row));
    return true;
}

static bool read_thread(struct trace *trace, struct cursor *row)
{
    struct thread *thread = trace_add_indexed(trace, trace->threads, sizeof *thread);
    thread->pid = small_number(row);
    thread->tid = small_number(row);
    thread->space = small_number(row);
    thread->program = cursor_optional_string(row);
    return true;
}

static void read_bits(struct cursor *row, uint16_t *bit_offset, uint16_t *bit_size)
{
    *bit_offset = small_number(row) % 8;
    const uint32_t size = small_number(row);
    *bit_size = size <= 64 ? (uint16_t)size : 0;
}

static bool read_members(struct trace *trace, struct cursor *row, struct type *type, struct type_member *members)
{
    for (uint32_t i = 0; i < type->count; i++) {
        members[i].name = cursor_optional_string(row);
        members[i].type = reference(row, trace->types);
        members[i].offset = small_number(row);
        read_bits(row, &members[i].bit_offset, &members[i].bit_size);
        if (members[i].type == NULL) {
            return false;
        }
    }
    type->members = members;
    return true;
}

static void read_role(struct trace *trace, struct cursor *row, struct type *type, struct type_member *members)
{
    type->role = small_number(row);
    type->notation = small_number(row);
    type->tag_size = small_number(row);
    type->stride = small_number(row);
    type->plain = reference(row, trace->types);
    type->first_index = (int64_t)cursor_delta(row);
    type->tag_offset = (int32_t)cursor_delta(row);
    for (uint32_t i = 0; type->role == ROLE_VARIANTS && members != NULL && i < type->count; i++) {
        members[i].is_default = cursor_number(row) != 0;
        members[i].tag = cursor_number(row);
    }
}

static bool read_type(struct trace *trace, struct cursor *row)
{
    struct type type = {.name = cursor_string(row)};
    type.kind = small_number(row);
    type.size = small_number(row);
    type.is_signed = cursor_number(row) != 0;
    type.element = reference(row, trace->types);
    type.count = (uint32_t)cursor_count(row);
    if (type.count > cursor_left(row) / 2) {
        return false;
    }
    struct type_member *members = NULL;
    if (type.kind == TYPE_ENUM) {
        struct type_enumerator *enumerators = ARENA_NEW(&trace->arena, struct type_enumerator, type.count);
        for (uint32_t i = 0; i < type.count; i++) {
            enumerators[i].name = cursor_string(row);
            enumerators[i].value = cursor_delta(row);
        }
        type.enumerators = enumerators;
    } else if (type.kind != TYPE_STRUCT && type.kind != TYPE_UNION) {
        type.count = 0;
    } else {
        members = ARENA_NEW(&trace->arena, struct type_member, type.count);
        if (!read_members(trace, row, &type, members)) {
            return false;
        }
    }
    read_role(trace, row, &type, members);
    type.is_atomic = cursor_number(row) != 0;
    const struct type_table table = trace_type_table(trace);
    type_table_add(&table, &type);
    return true;
}

static bool read_frame(struct trace *trace, struct cursor *row)
{
    struct frame *frame = trace_add_indexed(trace, trace->frames, sizeof *frame);
    frame->function = cursor_optional_string(row);
    const char *plain_name = cursor_optional_string(row);
    frame->plain_name = plain_name != NULL && frame->function != NULL ? plain_name : frame->function;
    frame->path = cursor_optional_string(row);
    frame->file = path_tail(frame->path);
    frame->module = cursor_optional_string(row);
    frame->build_id = cursor_optional_string(row);
    frame->line = small_number(row);
    frame->offset = cursor_number(row);
    const uint32_t bits = small_number(row);
    frame->inlined = bits & FRAME_INLINED;
    frame->in_libc = bits & FRAME_IN_LIBC;
    frame->in_system = bits & FRAME_IN_SYSTEM;
    return true;
}

static bool read_stack(struct trace *trace, struct cursor *row)
{
    const struct stack *before = last_row(trace->stacks);
    const uint64_t shared = cursor_number(row);
    const size_t own = cursor_count(row);
    if (shared > MIN(before->depth, STACK_MAX_SHARED) || own + shared > STACK_MAX_DEPTH) {
        return false;
    }
    const struct frame **frames = ARENA_NEW(&trace->arena, const struct frame *, own + shared);
    for (size_t i = 0; i < own + shared; i++) {
        frames[i] = i < own ? reference(row, trace->frames) : before->frames[before->depth - shared + i - own];
        if (frames[i] == NULL) {
            return false;
        }
    }
    struct stack *stack = trace_add_indexed(trace, trace->stacks, sizeof *stack);
    stack->depth = (uint32_t)(own + shared);
    stack->frames = frames;
    return true;
}

static bool read_class(struct trace *trace, struct cursor *row)
{
    struct object_class *class = trace_add_indexed(trace, trace->classes, sizeof *class);
    class->name = cursor_string(row);
    class->origin = small_number(row);
    class->type = reference(row, trace->types);
    read_bits(row, &class->bit_offset, &class->bit_size);
    class->is_inferred = cursor_number(row) != 0;
    class->wrapper_frames = small_number(row);
    class->frame_layout = cursor_optional_string(row);
    return true;
}

static bool read_object(struct trace *trace, struct cursor *row)
{
    const struct object *before = last_row(trace->objects);
    struct object object = before != NULL ? *before : (struct object){0};
    object.index = trace->objects->len;
    object.id += (uint32_t)cursor_delta(row);
    object.address += cursor_delta(row);
    object.watch_seq += cursor_delta(row);
    object.unwatch_seq += cursor_delta(row);
    object.class = reference(row, trace->classes);
    object.size = small_number(row);
    object.space = small_number(row);
    object.shared = cursor_number(row) != 0;
    object.reads = cursor_number(row);
    object.writes = cursor_number(row);
    object.updates = cursor_number(row);
    object.unseen = cursor_number(row);
    object.freed_by = reference(row, trace->stacks);
    object.allocated_by = reference(row, trace->stacks);
    if (object.class != NULL) {
        object.name = object.class->name;
        trace_add_row(trace, trace->objects, &object, sizeof object);
    }
    return object.class != NULL;
}

static bool read_point(struct trace *trace, struct cursor *row)
{
    struct point *point = trace_add_indexed(trace, trace->points, sizeof *point);
    point->name = cursor_string(row);
    point->signed_args = small_number(row);
    point->has_prototype = cursor_number(row) != 0;
    point->result = reference(row, trace->types);
    const size_t count = cursor_count(row);
    point->parameter_count = (uint32_t)MIN(count, EVENT_MAX_ARGS);
    struct parameter *parameters = ARENA_NEW(&trace->arena, struct parameter, point->parameter_count);
    for (uint32_t i = 0; i < point->parameter_count; i++) {
        parameters[i].name = cursor_optional_string(row);
        parameters[i].type = reference(row, trace->types);
    }
    point->parameters = parameters;
    return true;
}

static bool read_count(struct trace *trace, struct cursor *row)
{
    struct access_count count = {.object = reference(row, trace->objects)};
    count.stack = reference(row, trace->stacks);
    count.via = (uint16_t)cursor_number(row);
    count.reads = cursor_number(row);
    count.writes = cursor_number(row);
    count.updates = cursor_number(row);
    return count.object != NULL && count.stack != NULL && trace_add_row(trace, trace->counts, &count, sizeof count);
}

static bool read_address(struct trace *trace, struct cursor *row)
{
    struct named_address entry = {.address = cursor_number(row)};
    entry.image = small_number(row);
    entry.from_seq = cursor_number(row);
    entry.name = cursor_optional_string(row);
    trace_add_named_address(trace, &entry);
    return true;
}

static bool read_block(struct trace *trace, struct cursor *row)
{
    struct block_entry entry = {.size = cursor_number(row)};
    entry.events = cursor_number(row);
    entry.crc = small_number(row);
    if (entry.events > BLOCK_MAX_EVENTS || entry.size == 0 || entry.size > UINT32_MAX) {
        return false;
    }
    g_array_append_val(trace->blocks, entry);
    return true;
}

static bool read_site(struct trace *trace, struct cursor *row)
{
    struct site_cost site = {.stack = reference(row, trace->stacks)};
    site.fate = small_number(row);
    site.is_syscall = cursor_number(row) != 0;
    site.traps = cursor_number(row);
    site.neighbour_hits = cursor_number(row);
    site.neighbour = cursor_optional_string(row);
    return site.stack != NULL && trace_add_row(trace, trace->sites, &site, sizeof site);
}

static bool read_source_line(struct trace *trace, struct cursor *row)
{
    const struct source_line *before = last_row(trace->source_lines);
    struct source_line line = {.path = cursor_optional_string(row)};
    line.line = small_number(row);
    line.text = cursor_string(row);
    if (line.path == NULL && before != NULL) {
        line.path = before->path;
    } else if (line.path == NULL || strlen(line.path) > PATH_MAX) {
        return false;
    }
    trace_add_source_line(trace, &line);
    return true;
}

row_reader *row_reader_for(uint32_t section_kind)
{
    static row_reader *const readers[] = {
        [SECTION_SUMMARY] = read_summary,     [SECTION_TEXTS] = read_text,     [SECTION_PROCESSES] = read_process,
        [SECTION_FORKS] = read_fork,          [SECTION_THREADS] = read_thread, [SECTION_TYPES] = read_type,
        [SECTION_FRAMES] = read_frame,        [SECTION_STACKS] = read_stack,   [SECTION_CLASSES] = read_class,
        [SECTION_OBJECTS] = read_object,      [SECTION_POINTS] = read_point,   [SECTION_COUNTS] = read_count,
        [SECTION_ADDRESSES] = read_address,   [SECTION_BLOCKS] = read_block,   [SECTION_SITES] = read_site,
        [SECTION_SOURCES] = read_source_line,
    };
    return section_kind < G_N_ELEMENTS(readers) ? readers[section_kind] : NULL;
}
