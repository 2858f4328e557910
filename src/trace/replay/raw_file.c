#include "trace/replay/raw_file.h"

#include "format/meta.h"

#include <stdio.h>
#include <sys/stat.h>

#define MOST_COPIED_BYTES (UINT64_C(192) << 20)

static void read_header(struct raw_file *file)
{
    byte_source_read(&file->source, 0, &file->header, offsetof(struct trace_header, ring_lock));
    byte_source_measure(&file->source);
    if (file->shared == NULL) {
        file->mapped = file->source;
    }
}

static void destroy_view(void *pointer)
{
    struct chunk_view *view = pointer;
    g_free(view->copy);
    g_free(view);
}

void raw_file_init(struct raw_file *file, const struct byte_source *source)
{
    *file = (struct raw_file){.source = *source,
                              .chunks = g_ptr_array_new_with_free_func(destroy_view),
                              .gaps = g_array_new(FALSE, FALSE, sizeof(struct extent)),
                              .scanned = TRACE_HEADER_SIZE};
    read_header(file);
}

void raw_file_deinit(struct raw_file *file)
{
    g_ptr_array_unref(file->chunks);
    g_array_unref(file->gaps);
    byte_source_close(&file->source);
}

void raw_file_share(struct raw_file *file, struct trace_header *mapping, uint64_t size)
{
    file->shared = mapping;
    byte_source_from_memory(&file->mapped, mapping, size);
}

/* Pids are reused, so a live process counts only if it maps the file or, where its maps are unreadable, has the
 * recorded name. */
static bool is_writer(uint32_t pid, const char *name, uint64_t inode)
{
    char path[64];
    g_autofree char *text = NULL;
    (void)snprintf(path, sizeof path, "/proc/%u/maps", pid);
    if (g_file_get_contents(path, &text, NULL, NULL)) {
        g_autofree char *column = g_strdup_printf(" %" G_GUINT64_FORMAT " ", inode);
        return strstr(text, column) != NULL;
    }
    (void)snprintf(path, sizeof path, "/proc/%u/comm", pid);
    return g_file_get_contents(path, &text, NULL, NULL) && name[0] != '\0' && g_str_has_prefix(text, name);
}

bool raw_file_has_writers(const struct raw_file *file)
{
    enum { MOST_PROCESSES = 1 << 20, MOST_LOOKUPS = 4096 };
    struct stat status;
    if (file->header.finished || file->source.descriptor < 0 || fstat(file->source.descriptor, &status) != 0) {
        return false;
    }
    if (file->header.recorder_pid != 0 && is_writer(file->header.recorder_pid, "ichnaea", status.st_ino)) {
        return true;
    }
    struct process_meta process = {.older = file->header.newest_process};
    for (unsigned seen = 0, asked = 0; process.older != 0 && seen < MOST_PROCESSES && asked < MOST_LOOKUPS; seen++) {
        byte_source_read(&file->source, process.older, &process, sizeof process);
        process.name[sizeof process.name - 1] = '\0';
        if (process.state == PROCESS_RUNNING || process.state == PROCESS_EXECING) {
            asked++;
            if (is_writer(process.pid, process.name, status.st_ino)) {
                return true;
            }
        }
    }
    return false;
}

static struct chunk read_chunk_header(const struct raw_file *file, const struct chunk_view *view)
{
    struct chunk chunk;
    byte_source_read(&file->mapped, view->offset, &chunk, sizeof chunk);
    return chunk;
}

/* False if the chunk has been recycled, so that the copy is empty. */
static bool copy_before_recycling(struct raw_file *file, struct chunk_view *view)
{
    view->copy = g_realloc(view->copy, view->length - view->consumed);
    raw_file_read(file, view, view->consumed, view->copy, view->length - view->consumed);
    const struct chunk after = read_chunk_header(file, view);
    if (after.generation != view->generation) {
        view->length = view->consumed;
    }
    return after.generation == view->generation;
}

bool raw_file_copy_records(struct raw_file *file)
{
    uint64_t size = 0;
    for (guint i = 0; i < file->chunks->len; i++) {
        const struct chunk_view *view = file->chunks->pdata[i];
        size += view->length - view->consumed;
    }
    for (guint i = 0; size <= MOST_COPIED_BYTES && i < file->chunks->len; i++) {
        struct chunk_view *view = file->chunks->pdata[i];
        if (chunk_is_timed(view) && view->consumed < view->length) {
            file->damaged |= !copy_before_recycling(file, view);
        }
    }
    return size <= MOST_COPIED_BYTES;
}

/* The chunk's owner and its next record are read after its length, because only then are they sure to be complete. */
static void find_next_record(struct raw_file *file, struct chunk_view *view, const struct chunk *header)
{
    if (view->consumed == 0) {
        const struct chunk chunk = file->running ? read_chunk_header(file, view) : *header;
        view->kind = chunk.kind == CHUNK_KERNEL ? CHUNK_KERNEL : CHUNK_EVENTS;
        view->pid = chunk.pid;
        view->tid = chunk.tid;
        view->space = chunk.space;
    }
    struct timed_record next = {0};
    if (file->running && file->header.config.ring_size != 0) {
        copy_before_recycling(file, view);
        memcpy(&next, view->copy, MIN(sizeof next, view->length - view->consumed));
    } else {
        raw_file_read(file, view, view->consumed, &next, sizeof next);
    }
    view->next_time = next.time;
}

static void update_view(struct raw_file *file, struct chunk_view *view)
{
    const struct chunk chunk = read_chunk_header(file, view);
    if (chunk.generation != view->generation) {
        view->generation = chunk.generation;
        view->consumed = view->length = view->sealed_by = 0;
    }
    view->claimed = chunk.claimed;
    view->open = chunk.open != 0;
    const uint64_t end = MIN(file->source.size, file->mapped.size);
    const uint64_t room = MIN(view->size, end - MIN(view->offset, end));
    const uint32_t published = view->generation % 2 == 0 ? chunk.length : 0;
    const uint32_t length = MAX(view->consumed, (uint32_t)MIN(published, room - MIN(room, sizeof chunk)));
    file->damaged |= chunk_is_timed(view) && chunk.length > view->size - sizeof chunk;
    file->used_bytes += length - MIN(length, view->length);
    view->length = length;
    if (chunk_is_timed(view) && view->consumed < view->length) {
        find_next_record(file, view, &chunk);
    }
}

/* Lists the chunks that start in the range, and returns the end of the last, or `at`. A writer may be claiming those
 * that seem to be missing, or may have been killed while it did, so each later scan looks there again. */
static uint64_t find_chunks_in(struct raw_file *file, uint64_t at, uint64_t end)
{
    uint64_t found_until = at;
    while (at < end) {
        struct chunk chunk;
        byte_source_read(&file->source, at, &chunk, sizeof chunk);
        if (chunk.magic != CHUNK_MAGIC || chunk.size == 0 || chunk.size % TRACE_PAGE != 0) {
            file->damaged |= chunk.magic != 0 && !file->running;
            const uint64_t data = byte_source_skip_hole(&file->source, at + TRACE_PAGE);
            at = MAX(at + TRACE_PAGE, MIN(data, end) & ~(uint64_t)(TRACE_PAGE - 1));
            continue;
        }
        if (found_until < at && file->running) {
            g_array_append_vals(file->gaps, &(struct extent){found_until, at - found_until}, 1);
        }
        const struct chunk_view view = {.offset = at, .kind = chunk.kind, .size = chunk.size, .open = true};
        g_ptr_array_add(file->chunks, g_memdup2(&view, sizeof view));
        file->damaged |= chunk.size > file->header.end - at;
        found_until = at += chunk.size;
    }
    return found_until;
}

void raw_file_find_chunks(struct raw_file *file)
{
    read_header(file);
    for (guint i = file->gaps->len; i-- > 0;) {
        const struct extent gap = g_array_index(file->gaps, struct extent, i);
        const uint64_t end = gap.offset + gap.size;
        const uint64_t rest = find_chunks_in(file, gap.offset, end);
        g_array_index(file->gaps, struct extent, i) = (struct extent){rest, end - rest};
        if (rest >= end) {
            g_array_remove_index_fast(file->gaps, i);
        }
    }
    file->scanned = find_chunks_in(file, file->scanned, MIN(file->header.end, file->source.size));
}

static void update_views(struct raw_file *file, bool meta)
{
    const bool recycles = file->running && (file->header.config.ring_size != 0 || file->header.checkpoint != 0);
    for (guint i = 0; i < file->chunks->len; i++) {
        struct chunk_view *view = file->chunks->pdata[i];
        if ((meta ? view->kind == CHUNK_META : chunk_is_timed(view)) &&
            (view->open || view->consumed < view->length || recycles)) {
            update_view(file, view);
        }
    }
}

void raw_file_stop_following(struct raw_file *file)
{
    file->running = file->following = false;
    for (guint i = 0; i < file->chunks->len; i++) {
        ((struct chunk_view *)file->chunks->pdata[i])->open = true;
    }
}

void raw_file_scan(struct raw_file *file)
{
    raw_file_find_chunks(file);
    update_views(file, false);
    file->truncated = file->source.size < MAX(file->header.end, TRACE_HEADER_SIZE) && !file->running;
    /* Meta chunks are scanned last, so that they hold every record that the scanned events refer to. */
    if (file->running) {
        raw_file_find_chunks(file);
    }
    update_views(file, true);
}
