#include "record/tracefile/prefault.h"

#include "kernel/constants.h"

#include <sys/mman.h>

#define HUGE_PAGE (UINT64_C(2) << 20)
#define FURTHEST_AHEAD (16 * HUGE_PAGE)
#define SHORTEST_PAUSE_US 2000U
#define LONGEST_PAUSE_US 100000U

struct prefault {
    const struct trace_file *file;
    GThread *thread;
    GAsyncQueue *stop;
};

/* Asks for huge pages, which are far cheaper to map and to free. They are only read, so they take no disk space. */
static bool fill(const struct trace_file *file, uint64_t start, uint64_t end)
{
    void *pages = trace_at(file->header, start);
    madvise(pages, end - start, MADV_HUGEPAGE);
    const bool filled = madvise(pages, end - start, KERNEL_MADV_POPULATE_READ) == 0;
    madvise(pages, end - start, MADV_DONTNEED);
    return filled;
}

static gpointer keep_ahead(gpointer data)
{
    const struct prefault *prefault = data;
    const struct trace_file *file = prefault->file;
    uint64_t last_end = 0;
    uint64_t filled = 0;
    for (uint64_t pause_us = SHORTEST_PAUSE_US; g_async_queue_timeout_pop(prefault->stop, pause_us) == NULL;) {
        const uint64_t end = MIN(file->header->end, file->mapped_size);
        const uint64_t growth = end - MIN(end, last_end);
        last_end = end;
        pause_us = growth != 0 ? SHORTEST_PAUSE_US : MIN(pause_us + pause_us / 8, LONGEST_PAUSE_US);
        const uint64_t start = MAX(filled, (end + HUGE_PAGE - 1) & -HUGE_PAGE);
        const uint64_t goal =
            MIN(end + MIN(2 * HUGE_PAGE + 4 * growth, FURTHEST_AHEAD), file->mapped_size) & -HUGE_PAGE;
        if (end < HUGE_PAGE / 2 || start >= goal) {
            continue;
        }
        if (!fill(file, start, goal)) {
            break;
        }
        filled = goal;
    }
    return NULL;
}

struct prefault *prefault_start(const struct trace_file *file)
{
    struct prefault *prefault = g_new0(struct prefault, 1);
    prefault->file = file;
    prefault->stop = g_async_queue_new();
    prefault->thread = g_thread_try_new("page-supply", keep_ahead, prefault, NULL);
    return prefault;
}

void prefault_stop(struct prefault *prefault)
{
    g_async_queue_push(prefault->stop, prefault);
    g_clear_pointer(&prefault->thread, g_thread_join);
    g_async_queue_unref(prefault->stop);
    g_free(prefault);
}
