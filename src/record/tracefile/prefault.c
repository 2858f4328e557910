#include "record/tracefile/prefault.h"

#include "kernel/constants.h"

#include <sys/mman.h>

#define HUGE_PAGE (UINT64_C(2) << 20)
#define FURTHEST_AHEAD (16 * HUGE_PAGE)
#define SHORTEST_PAUSE_US 2000U
#define LONGEST_PAUSE_US 100000U

struct page_supply {
    const struct trace_file *file;
    GThread *thread;
    GAsyncQueue *stop;
};

/* Huge pages are also far cheaper to map and to free. Reading them takes no room on a disk. */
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
    const struct page_supply *supply = data;
    const struct trace_file *file = supply->file;
    uint64_t last_end = 0;
    uint64_t filled = 0;
    for (uint64_t pause_us = SHORTEST_PAUSE_US; g_async_queue_timeout_pop(supply->stop, pause_us) == NULL;) {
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

struct page_supply *page_supply_start(const struct trace_file *file)
{
    struct page_supply *supply = g_new0(struct page_supply, 1);
    supply->file = file;
    supply->stop = g_async_queue_new();
    supply->thread = g_thread_try_new("page-supply", keep_ahead, supply, NULL);
    return supply;
}

void page_supply_stop(struct page_supply *supply)
{
    g_async_queue_push(supply->stop, supply);
    g_clear_pointer(&supply->thread, g_thread_join);
    g_async_queue_unref(supply->stop);
    g_free(supply);
}
