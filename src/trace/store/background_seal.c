#include "trace/store/background_seal.h"

#include "base/progress.h"
#include "trace/store/identify.h"

enum {
    SHORTEST_PAUSE_US = 10000,
    LONGEST_PAUSE_US = 500000,
    /* The speculation fails if a thread is descheduled for longer than this in the middle of logging, while others
     * log. */
    MIN_RECORD_AGE_NS = 50000000,
};

struct background_seal {
    struct conversion conversion;
    bool failed;
    GThread *thread;
    GAsyncQueue *stop;
};

static void *replay_while_recording(void *context)
{
    struct background_seal *seal = context;
    progress_silence();
    for (uint64_t pause_us = SHORTEST_PAUSE_US; g_async_queue_timeout_pop(seal->stop, pause_us) == NULL;) {
        const int64_t start_us = g_get_monotonic_time();
        uint64_t records = 0;
        if (!replay_advance(seal->conversion.replay, MIN_RECORD_AGE_NS, &records)) {
            seal->failed = true;
            conversion_deinit(&seal->conversion);
            break;
        }
        /* Each batch scans every open chunk, so pause for longer when the batches hold few records. */
        const uint64_t spent_us = (uint64_t)(g_get_monotonic_time() - start_us);
        const uint64_t wanted_us = records == 0 ? pause_us + pause_us / 8 : 10 * (spent_us - MIN(spent_us, records));
        pause_us = CLAMP(wanted_us, SHORTEST_PAUSE_US, LONGEST_PAUSE_US);
    }
    return NULL;
}

struct background_seal *background_seal_create(const char *path)
{
    struct byte_source raw;
    enum trace_layout layout = LAYOUT_RAW;
    if (!trace_open_and_identify(&raw, path, &layout, NULL)) {
        return NULL;
    }
    struct background_seal *seal = g_new0(struct background_seal, 1);
    g_autofree char *folder = g_path_get_dirname(path);
    conversion_init(&seal->conversion, &raw, REPLAY_SPECULATIVE, open_anonymous_file(folder));
    seal->stop = g_async_queue_new();
    seal->thread = g_thread_try_new("seal", replay_while_recording, seal, NULL);
    return seal;
}

static void stop(struct background_seal *seal)
{
    if (seal->thread != NULL) {
        g_async_queue_push(seal->stop, seal);
        g_thread_join(g_steal_pointer(&seal->thread));
    }
}

void background_seal_destroy(struct background_seal *seal)
{
    stop(seal);
    if (!seal->failed) {
        conversion_deinit(&seal->conversion);
    }
    g_async_queue_unref(seal->stop);
    g_free(seal);
}

const struct conversion *background_seal_finish(struct background_seal *seal)
{
    stop(seal);
    return !seal->failed && conversion_replay(&seal->conversion) == 0 ? &seal->conversion : NULL;
}
