#include "trace/replay/raw_file.h"

#include "format/meta.h"

#include <stdio.h>
#include <sys/stat.h>

enum { CLAIM_TIMEOUT_US = 200000 };

struct chunk_start {
    struct chunk chunk;
    struct timed_record first;
};

static void read_header(struct raw_file *file)
{
    byte_source_read(&file->source, 0, &file->header, offsetof(struct trace_header, ring_lock));
    byte_source_measure(&file->source);
}

static void destroy_view(void *pointer)
{
    struct chunk_view *view = pointer;
    g_free(view->copy);
    g_free(view);
}

void raw_file_init(struct raw_file *file, const struct byte_source *source)
{
    *file = (struct raw_file){
        .source = *source, .chunks = g_ptr_array_new_with_free_func(destroy_view), .scanned = TRACE_HEADER_SIZE};
    read_header(file);
}

void raw_file_deinit(struct raw_file *file)
{
    g_ptr_array_unref(file->chunks);
    byte_source_close(&file->source);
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

static bool may_be_recycled(const struct raw_file *file, const struct chunk_view *view)
{
    return file->running && file->header.config.ring_size != 0 && view->kind != CHUNK_META;
}

static void copy_before_recycling(struct raw_file *file, struct chunk_view *view)
{
    view->copy = g_realloc(view->copy, view->length - view->consumed);
    raw_file_read(file, view, view->consumed, view->copy, view->length - view->consumed);
    struct chunk after;
    byte_source_read(&file->source, view->offset, &after, sizeof after);
    if (after.generation != view->generation) {
        view->length = view->consumed;
    }
}

static void update_view(struct raw_file *file, struct chunk_view *view, const struct chunk_start *start)
{
    const struct chunk *chunk = &start->chunk;
    if (chunk->generation != view->generation || view->consumed == 0) {
        view->consumed = 0;
        view->generation = chunk->generation;
        view->kind = chunk->kind;
        view->pid = chunk->pid;
        view->tid = chunk->tid;
        view->space = chunk->space;
        view->claimed = chunk->claimed;
    }
    view->open = chunk->open != 0;
    const uint64_t room = MIN(chunk->size, file->source.size - MIN(view->offset, file->source.size));
    const uint32_t published = view->generation % 2 == 0 ? chunk->length : 0;
    const uint32_t length = MAX(view->consumed, (uint32_t)MIN(published, room - MIN(room, sizeof *chunk)));
    file->used_bytes += length - MIN(length, view->length);
    view->length = length;

    struct timed_record next = start->first;
    if (view->length == view->consumed) {
        return;
    }
    if (may_be_recycled(file, view)) {
        copy_before_recycling(file, view);
        memcpy(&next, view->copy, MIN(sizeof next, view->length - view->consumed));
    } else if (file->running || view->consumed != 0) {
        /* The record is read again after the chunk's length, because only then is it sure to be complete. */
        raw_file_read(file, view, view->consumed, &next, sizeof next);
    }
    view->next_time = next.time;
}

static bool worth_waiting(struct raw_file *file)
{
    const int64_t now = g_get_monotonic_time();
    if (file->waiting_since_us == 0) {
        file->waiting_since_us = now;
    }
    return file->following && (file->skips_nothing || now - file->waiting_since_us < CLAIM_TIMEOUT_US);
}

static void find_new_chunks(struct raw_file *file)
{
    const uint64_t end = MIN(file->header.end, file->source.size);
    while (file->scanned < end) {
        struct chunk_start start;
        byte_source_read(&file->source, file->scanned, &start, sizeof start);
        const uint32_t size = start.chunk.size;
        if (start.chunk.magic == CHUNK_MAGIC && size != 0 && size % TRACE_PAGE == 0) {
            struct chunk_view *view = g_new0(struct chunk_view, 1);
            view->offset = file->scanned;
            update_view(file, view, &start);
            g_ptr_array_add(file->chunks, view);
            file->damaged |= size > file->header.end - file->scanned ||
                             (view->kind != CHUNK_META && start.chunk.length > size - sizeof(struct chunk));
            file->scanned += size;
            file->waiting_since_us = 0;
        } else if (worth_waiting(file)) {
            return;
        } else {
            file->damaged |= start.chunk.magic != 0 && !file->running;
            const uint64_t data = byte_source_skip_hole(&file->source, file->scanned + TRACE_PAGE);
            file->scanned = MAX(file->scanned + TRACE_PAGE, MIN(data, end) & ~(uint64_t)(TRACE_PAGE - 1));
        }
    }
}

static void update_known_chunks(struct raw_file *file, bool meta)
{
    for (guint i = 0; i < file->chunks->len; i++) {
        struct chunk_view *view = file->chunks->pdata[i];
        if ((view->kind == CHUNK_META) == meta &&
            (view->open || view->consumed < view->length || may_be_recycled(file, view))) {
            struct chunk_start start;
            byte_source_read(&file->source, view->offset, &start, sizeof start);
            update_view(file, view, &start);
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
    read_header(file);
    update_known_chunks(file, false);
    find_new_chunks(file);
    file->truncated = file->source.size < MAX(file->header.end, TRACE_HEADER_SIZE) && !file->running;
    if (file->running) {
        read_header(file);
        find_new_chunks(file);
    }
    /* Meta chunks are scanned last, so that they hold every record that the scanned events refer to. */
    update_known_chunks(file, true);
}
