#include "trace/head_start.h"

#include "base/progress.h"
#include "trace/preamble.h"

enum {
    SHORTEST_PAUSE_US = 10000,
    LONGEST_PAUSE_US = 500000,
    /* A thread that is descheduled for longer than this in the middle of logging, while others log, loses the bet. */
    SETTLING_NS = 50000000,
};

struct head_start {
    struct conversion conversion;
    bool lost;
    GThread *thread;
    GAsyncQueue *stop;
};

static void *keep_up(void *context)
{
    struct head_start *head_start = context;
    progress_silence();
    for (uint64_t pause_us = SHORTEST_PAUSE_US; g_async_queue_timeout_pop(head_start->stop, pause_us) == NULL;) {
        const int64_t start_us = g_get_monotonic_time();
        uint64_t records = 0;
        if (!replay_advance(head_start->conversion.replay, SETTLING_NS, &records)) {
            head_start->lost = true;
            conversion_deinit(&head_start->conversion);
            break;
        }
        /* A round looks at every open chunk, which must not keep a processor busy for the sake of a few records. */
        const uint64_t spent_us = (uint64_t)(g_get_monotonic_time() - start_us);
        const uint64_t wanted_us = records == 0 ? pause_us + pause_us / 8 : 10 * (spent_us - MIN(spent_us, records));
        pause_us = CLAMP(wanted_us, SHORTEST_PAUSE_US, LONGEST_PAUSE_US);
    }
    return NULL;
}

struct head_start *head_start_create(const char *path)
{
    struct byte_source raw;
    enum trace_layout layout = LAYOUT_RAW;
    if (!preamble_open(&raw, path, &layout, NULL)) {
        return NULL;
    }
    struct head_start *head_start = g_new0(struct head_start, 1);
    g_autofree char *folder = g_path_get_dirname(path);
    conversion_init(&head_start->conversion, &raw, REPLAY_AHEAD, open_nameless_file(folder));
    head_start->stop = g_async_queue_new();
    head_start->thread = g_thread_try_new("seal", keep_up, head_start, NULL);
    return head_start;
}

static void stop(struct head_start *head_start)
{
    if (head_start->thread != NULL) {
        g_async_queue_push(head_start->stop, head_start);
        g_thread_join(g_steal_pointer(&head_start->thread));
    }
}

void head_start_destroy(struct head_start *head_start)
{
    stop(head_start);
    if (!head_start->lost) {
        conversion_deinit(&head_start->conversion);
    }
    g_async_queue_unref(head_start->stop);
    g_free(head_start);
}

const struct conversion *head_start_finish(struct head_start *head_start)
{
    stop(head_start);
    return !head_start->lost && conversion_replay(&head_start->conversion) == 0 ? &head_start->conversion : NULL;
}
