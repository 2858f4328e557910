#include "trace/store/background_seal.h"

#include "base/progress.h"
#include "trace/store/identify.h"

enum {
    SHORTEST_PAUSE_US = 10000,
    LONGEST_PAUSE_US = 500000,
    /* A thread that is descheduled for longer than this in the middle of logging, while others log, loses the bet. */
    SETTLING_NS = 50000000,
};

struct background_seal {
    struct conversion conversion;
    bool lost;
    GThread *thread;
    GAsyncQueue *stop;
};

static void *keep_up(void *context)
{
    struct background_seal *background_seal = context;
    progress_silence();
    for (uint64_t pause_us = SHORTEST_PAUSE_US; g_async_queue_timeout_pop(background_seal->stop, pause_us) == NULL;) {
        const int64_t start_us = g_get_monotonic_time();
        uint64_t records = 0;
        if (!replay_advance(background_seal->conversion.replay, SETTLING_NS, &records)) {
            background_seal->lost = true;
            conversion_deinit(&background_seal->conversion);
            break;
        }
        /* A round looks at every open chunk, which must not keep a processor busy for the sake of a few records. */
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
    struct background_seal *background_seal = g_new0(struct background_seal, 1);
    g_autofree char *folder = g_path_get_dirname(path);
    conversion_init(&background_seal->conversion, &raw, REPLAY_AHEAD, open_nameless_file(folder));
    background_seal->stop = g_async_queue_new();
    background_seal->thread = g_thread_try_new("seal", keep_up, background_seal, NULL);
    return background_seal;
}

static void stop(struct background_seal *background_seal)
{
    if (background_seal->thread != NULL) {
        g_async_queue_push(background_seal->stop, background_seal);
        g_thread_join(g_steal_pointer(&background_seal->thread));
    }
}

void background_seal_destroy(struct background_seal *background_seal)
{
    stop(background_seal);
    if (!background_seal->lost) {
        conversion_deinit(&background_seal->conversion);
    }
    g_async_queue_unref(background_seal->stop);
    g_free(background_seal);
}

const struct conversion *background_seal_finish(struct background_seal *background_seal)
{
    stop(background_seal);
    return !background_seal->lost && conversion_replay(&background_seal->conversion) == 0 ? &background_seal->conversion
                                                                                          : NULL;
}
