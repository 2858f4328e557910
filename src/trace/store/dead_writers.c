#include "trace/store/dead_writers.h"

#include "format/writer.h"

#include <errno.h>
#include <signal.h>
#include <sys/stat.h>

/* Few processes are killed unawares, so those that seem to be running are asked about less often. */
enum { POLL_US = 5000, POLLS_FOR_RUNNING = 32 };

void dead_writers_init(struct dead_writers *writers)
{
    struct stat status = {0};
    stat("/proc/self/ns/pid", &status);
    *writers = (struct dead_writers){.living = g_array_new(FALSE, FALSE, sizeof(guint)),
                                     .spaces = g_hash_table_new(NULL, NULL),
                                     .pid_namespace = status.st_ino};
}

void dead_writers_deinit(struct dead_writers *writers)
{
    g_array_unref(writers->living);
    g_hash_table_unref(writers->spaces);
}

static void count_process(struct dead_writers *writers, uint32_t space, int change)
{
    const int count = GPOINTER_TO_INT(g_hash_table_lookup(writers->spaces, GUINT_TO_POINTER(space))) + change;
    if (count != 0) {
        g_hash_table_insert(writers->spaces, GUINT_TO_POINTER(space), GINT_TO_POINTER(count));
    } else {
        g_hash_table_remove(writers->spaces, GUINT_TO_POINTER(space));
    }
}

/* A process that says it has ended may have threads that log for a moment more, so the kernel is asked. */
static void poll_processes(struct dead_writers *writers, const struct raw_file *file, const struct meta_store *meta)
{
    const bool asks_all = ++writers->polls % POLLS_FOR_RUNNING == 0;
    for (guint i = writers->living->len; i-- > 0;) {
        const guint index = g_array_index(writers->living, guint, i);
        const struct process_meta *process = meta->processes->pdata[index];
        uint32_t state = 0;
        byte_source_read(&file->mapped,
                         g_array_index(meta->process_offsets, uint64_t, index) + offsetof(struct process_meta, state),
                         &state, sizeof state);
        const bool can_ask = process->pid_namespace != 0 && process->pid_namespace == writers->pid_namespace;
        const bool is_gone = state == PROCESS_REPLACED || (can_ask && (asks_all || state != PROCESS_RUNNING) &&
                                                           kill((pid_t)process->pid, 0) != 0 && errno == ESRCH);
        if (is_gone) {
            count_process(writers, process->space, -1);
        }
        if (is_gone || (!can_ask && (state == PROCESS_EXITED || state == PROCESS_CRASHED))) {
            g_array_remove_index_fast(writers->living, i);
        }
    }
}

void dead_writers_close_chunks(struct dead_writers *writers, const struct raw_file *file, const struct meta_store *meta)
{
    for (; writers->seen < meta->processes->len; writers->seen++) {
        g_array_append_val(writers->living, writers->seen);
        count_process(writers, ((const struct process_meta *)meta->processes->pdata[writers->seen])->space, 1);
    }
    for (guint i = 0; i < file->chunks->len; i++) {
        const struct chunk_view *view = file->chunks->pdata[i];
        struct chunk *chunk = trace_at(file->shared, view->offset);
        const uint32_t space = chunk_is_timed(view) && (chunk->open != 0 || chunk->hold != 0) ? chunk->space : 0;
        if (space != 0 && id_map_get(&meta->processes_by_space, space) != NULL &&
            !g_hash_table_contains(writers->spaces, GUINT_TO_POINTER(space))) {
            chunk->hold = 0;
            chunk->open = 0;
        }
    }
    /* Deaths take effect in the next call, by when a child of vfork that outlives its parent has been seen. */
    if (g_get_monotonic_time() >= writers->next_poll_us) {
        poll_processes(writers, file, meta);
        writers->next_poll_us = g_get_monotonic_time() + POLL_US + 10 * (int64_t)writers->living->len;
    }
}
