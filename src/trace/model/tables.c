#include "trace/model/tables.h"

#define EACH_TABLE(trace)                                                                                              \
    {                                                                                                                  \
        &(trace)->types, &(trace)->frames, &(trace)->stacks, &(trace)->threads, &(trace)->classes, &(trace)->objects,  \
            &(trace)->points, &(trace)->processes, &(trace)->counts, &(trace)->sites, &(trace)->forks,                 \
            &(trace)->named_addresses, &(trace)->source_lines, &(trace)->objects_by_address,                           \
    }

static guint hash_place(const void *key)
{
    const struct source_line *line = key;
    return g_str_hash(line->path) * 31 + line->line;
}

static gboolean same_place(const void *left, const void *right)
{
    const struct source_line *a = left;
    const struct source_line *b = right;
    return a->line == b->line && strcmp(a->path, b->path) == 0;
}

static void publish_texts(struct trace *trace)
{
    const char *const **lists[] = {
        [TEXT_COMMAND] = &trace->summary.command,   [TEXT_SPECS] = &trace->summary.specs,
        [TEXT_REASONS] = &trace->summary.reasons,   [TEXT_UNVERIFIED] = &trace->summary.unverified,
        [TEXT_NOTICES] = &trace->summary.notices,   [TEXT_WARNINGS] = &trace->summary.warnings,
        [TEXT_REQUESTS] = &trace->summary.requests, [TEXT_TYPE_SITES] = &trace->summary.type_sites,
        [TEXT_BINARIES] = &trace->summary.binaries, [TEXT_DEBUG_DIRS] = &trace->summary.debug_dirs,
        [TEXT_HOST] = &trace->summary.host,         [TEXT_RUN_ID] = &trace->summary.run_id,
    };
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        if (lists[i] != NULL) {
            *lists[i] = (const char *const *)trace->texts[i]->pdata;
        }
    }
}

struct trace *trace_create(void)
{
    struct trace *trace = g_new0(struct trace, 1);
    GPtrArray **tables[] = EACH_TABLE(trace);
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
        *tables[i] = g_ptr_array_new();
    }
    for (size_t i = 0; i < TEXT_LIST_COUNT; i++) {
        trace->texts[i] = g_ptr_array_new();
        g_ptr_array_add(trace->texts[i], NULL);
    }
    publish_texts(trace);
    trace->source_lines_by_place = g_hash_table_new(hash_place, same_place);
    trace->blocks = g_array_new(FALSE, FALSE, sizeof(struct block_entry));
    trace->file.descriptor = -1;
    trace->scratch = g_string_new(NULL);
    trace_add_indexed(trace, trace->stacks, sizeof(struct stack));
    return trace;
}

void trace_close(struct trace *trace)
{
    if (trace == NULL) {
        return;
    }
    GPtrArray **tables[] = EACH_TABLE(trace);
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
        g_ptr_array_unref(*tables[i]);
    }
    for (size_t i = 0; i < TEXT_LIST_COUNT; i++) {
        g_ptr_array_unref(trace->texts[i]);
    }
    id_map_deinit(&trace->forks_by_id, NULL);
    id_map_deinit(&trace->names_by_address, NULL);
    for (size_t i = 0; i < STACK_JSON_SLOTS; i++) {
        g_free(trace->stack_json[i].text);
    }
    id_map_deinit(&trace->frame_json, NULL);
    g_hash_table_unref(trace->source_lines_by_place);
    g_array_unref(trace->blocks);
    g_string_free(trace->scratch, TRUE);
    byte_source_close(&trace->file);
    arena_deinit(&trace->arena);
    g_free(trace);
}

void *trace_add_indexed(struct trace *trace, GPtrArray *table, size_t size)
{
    uint32_t *row = arena_alloc(&trace->arena, size);
    *row = table->len;
    g_ptr_array_add(table, row);
    return row;
}

void *trace_add_row(struct trace *trace, GPtrArray *table, const void *row, size_t size)
{
    void *copy = memcpy(arena_alloc(&trace->arena, size), row, size);
    g_ptr_array_add(table, copy);
    return copy;
}

void trace_add_text(struct trace *trace, enum text_list list, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    GPtrArray *texts = trace->texts[list];
    texts->pdata[texts->len - 1] = arena_adopt(&trace->arena, g_strdup_vprintf(format, arguments));
    va_end(arguments);
    g_ptr_array_add(texts, NULL);
    publish_texts(trace);
}

void trace_note_damage(struct trace *trace, const char *sentence)
{
    trace->summary.complete = false;
    trace->summary.verified = false;
    if (!g_strv_contains(trace->summary.warnings, sentence)) {
        trace_add_text(trace, TEXT_WARNINGS, "%s", sentence);
        trace_add_text(trace, TEXT_REASONS, "%s", sentence);
    }
}

void trace_require_process(struct trace *trace)
{
    if (trace->processes->len != 0) {
        return;
    }
    if (trace->summary.complete) {
        trace_add_text(trace, TEXT_REASONS, "%s",
                       trace->summary.running ? "No process has joined the recording yet."
                                              : "No process ever joined the recording: the recorder failed or was "
                                                "killed before the program ran.");
    }
    trace->summary.complete = false;
    trace->summary.verified = false;
}

uint32_t trace_image_of(const struct trace *trace, uint32_t space)
{
    const struct forked_space *fork = id_map_get(&trace->forks_by_id, space);
    return fork != NULL ? fork->image : space;
}

void trace_add_fork(struct trace *trace, uint32_t child, uint32_t parent, uint64_t fork_seq)
{
    if (parent != 0 && parent < child && id_map_get(&trace->forks_by_id, child) == NULL) {
        const struct forked_space fork = {child, parent, trace_image_of(trace, parent), fork_seq};
        id_map_put(&trace->forks_by_id, child, trace_add_row(trace, trace->forks, &fork, sizeof fork));
    }
}

void trace_add_named_address(struct trace *trace, const struct named_address *entry)
{
    const uint64_t key = address_key(entry->image, entry->address);
    struct named_address *added = trace_add_row(trace, trace->named_addresses, entry, sizeof *entry);
    added->older = id_map_get(&trace->names_by_address, key);
    id_map_put(&trace->names_by_address, key, added);
}

const char *trace_address_name(const struct trace *trace, uint32_t space, uint64_t address, uint64_t seq)
{
    enum { LONGEST_SEARCH = 4096 };
    const uint32_t image = trace_image_of(trace, space);
    const struct named_address *entry = id_map_get(&trace->names_by_address, address_key(image, address));
    for (int step = 0; entry != NULL && step < LONGEST_SEARCH; entry = entry->older, step++) {
        if (entry->image == image && entry->address == address && entry->from_seq <= seq) {
            return entry->name;
        }
    }
    return NULL;
}

void trace_add_source_line(struct trace *trace, const struct source_line *line)
{
    g_hash_table_add(trace->source_lines_by_place, trace_add_row(trace, trace->source_lines, line, sizeof *line));
}

const char *trace_source_line(struct trace *trace, const struct frame *frame, uint32_t line)
{
    const struct source_line place = {.path = frame->path, .line = line};
    const struct source_line *found =
        frame->path != NULL ? g_hash_table_lookup(trace->source_lines_by_place, &place) : NULL;
    return found != NULL ? found->text : NULL;
}

const char *path_tail(const char *path)
{
    const char *slash = path != NULL ? strrchr(path, '/') : NULL;
    return slash != NULL ? slash + 1 : path;
}

const struct trace_summary *trace_summary(const struct trace *trace)
{
    return &trace->summary;
}

const GPtrArray *trace_objects(const struct trace *trace)
{
    return trace->objects;
}

const GPtrArray *trace_classes(const struct trace *trace)
{
    return trace->classes;
}

const GPtrArray *trace_stacks(const struct trace *trace)
{
    return trace->stacks;
}

const GPtrArray *trace_frames(const struct trace *trace)
{
    return trace->frames;
}

const GPtrArray *trace_threads(const struct trace *trace)
{
    return trace->threads;
}

const GPtrArray *trace_processes(const struct trace *trace)
{
    return trace->processes;
}

const GPtrArray *trace_counts(const struct trace *trace)
{
    return trace->counts;
}

const GPtrArray *trace_sites(const struct trace *trace)
{
    return trace->sites;
}
