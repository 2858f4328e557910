#include "trace/replay/sources.h"

#include "base/compare.h"

#include <sys/stat.h>

enum { LARGEST_FILE = 16 << 20, LONGEST_LINE = 240 };

static int compare_places(const void *left, const void *right)
{
    const struct frame *a = *(void *const *)left;
    const struct frame *b = *(void *const *)right;
    const int order = strcmp(a->path, b->path);
    return order != 0 ? order : compare_numbers(a->line, b->line);
}

static char *read_source(const struct trace *trace, const char *path)
{
    struct stat status;
    char *text = NULL;
    if (stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size > 0 && status.st_size <= LARGEST_FILE &&
        (uint64_t)status.st_mtime <= trace->summary.started_realtime_ns / 1000000000) {
        g_file_get_contents(path, &text, NULL, NULL);
    }
    return text;
}

/* The frames are of one file, by rising line. */
static void collect_file(struct trace *trace, const struct frame *const *frames, size_t count)
{
    g_autofree char *text = read_source(trace, frames[0]->path);
    const char *at = text;
    size_t next = 0;
    for (uint32_t line = 1; at != NULL && *at != '\0' && next < count; line++) {
        const char *end = strchrnul(at, '\n');
        if (line + TRACE_SOURCE_CONTEXT >= frames[next]->line) {
            const int length = (int)MIN(strcspn(at, "\r\n"), LONGEST_LINE);
            trace_add_source_line(
                trace, &(struct source_line){frames[0]->path, line, arena_printf(&trace->arena, "%.*s", length, at)});
        }
        while (next < count && (uint64_t)frames[next]->line + TRACE_SOURCE_CONTEXT <= line) {
            next++;
        }
        at = *end != '\0' ? end + 1 : end;
    }
}

void sources_collect(struct trace *trace)
{
    g_autoptr(GPtrArray) sorted = g_ptr_array_new();
    for (guint i = 0; i < trace->frames->len; i++) {
        struct frame *frame = trace->frames->pdata[i];
        if (frame->path != NULL && g_path_is_absolute(frame->path) && frame->line != 0 && !frame->in_system) {
            g_ptr_array_add(sorted, frame);
        }
    }
    g_ptr_array_sort(sorted, compare_places);
    const struct frame *const *frames = (const struct frame *const *)sorted->pdata;
    for (guint start = 0, end = 0; start < sorted->len; start = end) {
        while (end < sorted->len && strcmp(frames[end]->path, frames[start]->path) == 0) {
            end++;
        }
        collect_file(trace, frames + start, end - start);
    }
}
