#include "trace/store/background_seal.h"

#include "base/futex.h"
#include "base/progress.h"
#include "trace/store/recycler.h"

#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

enum {
    SHORTEST_PAUSE_US = 1000,
    USUAL_PAUSE_US = 10000,
    LONGEST_PAUSE_US = 500000,
    /* A thread that is descheduled in the middle of logging keeps its place in the order for as long as records are
     * left to age. That is shorter when they come fast, since it takes room. */
    LEAST_AGE_US = 1000,
    USUAL_AGE_US = 50000,
    HEARTBEAT_US = 10000,
};

struct background_seal {
    struct conversion conversion;
    struct recycler recycler;
    struct chunk_pool *pool;
    GThread *sealer;
    GThread *monitor;
    GAsyncQueue *stop; /* ends the monitor's sleep */
    atomic_bool stopping;
    _Atomic clockid_t sealer_clock;
    atomic_uint rounds;
};

/* False once the thread is to end. */
static bool sleep_unless_wanted(struct background_seal *seal, uint64_t timeout_us)
{
    if (!seal->stopping) {
        futex_wait_for(&seal->pool->wanted, 0, timeout_us);
    }
    return !seal->stopping;
}

static void *replay_while_recording(void *context)
{
    struct background_seal *seal = context;
    struct recycler *recycler = &seal->recycler;
    clockid_t clock = 0;
    pthread_getcpuclockid(pthread_self(), &clock);
    seal->sealer_clock = clock;
    progress_silence();
    uint64_t pause_us = USUAL_PAUSE_US;
    uint64_t age_us = USUAL_AGE_US;
    for (int64_t last_us = g_get_monotonic_time(); sleep_unless_wanted(seal, pause_us);) {
        const uint64_t bytes_before = recycler->file->used_bytes;
        for (bool has_caught_up = false; !has_caught_up && !seal->stopping; seal->rounds++) {
            age_us = seal->pool->wanted != 0 ? LEAST_AGE_US : age_us;
            has_caught_up = recycler_run(recycler, age_us * 1000);
            seal->pool->heartbeat++;
        }
        /* A batch should be half a unit, but each one scans every chunk. */
        const uint64_t bytes = recycler->file->used_bytes - bytes_before;
        const int64_t now_us = g_get_monotonic_time();
        const uint64_t batch_us =
            bytes != 0 ? (uint64_t)(now_us - last_us) * (recycler->unit / 2) / bytes : USUAL_AGE_US;
        last_us = now_us;
        age_us = CLAMP(batch_us, LEAST_AGE_US, USUAL_AGE_US);
        pause_us = bytes != 0 ? MAX(MIN(batch_us, USUAL_PAUSE_US), 20 * recycler->scan_us) : pause_us + pause_us / 8;
        pause_us = CLAMP(pause_us, SHORTEST_PAUSE_US, LONGEST_PAUSE_US);
    }
    return NULL;
}

static uint64_t sealer_time_ns(const struct background_seal *seal)
{
    struct timespec spent = {0};
    clock_gettime(seal->sealer_clock, &spent);
    return (uint64_t)spent.tv_sec * 1000000000 + (uint64_t)spent.tv_nsec;
}

/* One round can take seconds if it has debug info to read. Writers that wait for it are told that it is still at work,
 * and may run some way ahead. */
static void *monitor_long_rounds(void *context)
{
    struct background_seal *seal = context;
    for (unsigned allowed_units = 0; sleep_unless_wanted(seal, LONGEST_PAUSE_US);) {
        if (seal->pool->wanted == 0) {
            continue;
        }
        const unsigned rounds = seal->rounds;
        const uint64_t spent_ns = sealer_time_ns(seal);
        if (g_async_queue_timeout_pop(seal->stop, HEARTBEAT_US) != NULL) {
            break;
        }
        if (sealer_time_ns(seal) != spent_ns) {
            seal->pool->heartbeat++;
        }
        if (seal->rounds == rounds && allowed_units < RECYCLER_MOST_UNITS) {
            const uint32_t wanted = seal->pool->wanted;
            recycler_allow(&seal->recycler, wanted, 2 * seal->recycler.unit);
            allowed_units += 2 * (unsigned)__builtin_popcount(wanted);
        }
    }
    return NULL;
}

struct background_seal *background_seal_create(const char *path, int descriptor, struct trace_header *mapping,
                                               uint64_t size)
{
    /* The file is opened again, so that its position and its locks are the sealer's own. */
    g_autofree char *handle = g_strdup_printf("/proc/self/fd/%d", descriptor);
    struct byte_source raw;
    byte_source_from_descriptor(&raw, open(handle, O_RDWR | O_CLOEXEC));
    if (raw.descriptor < 0) {
        return NULL;
    }
    struct background_seal *seal = g_new0(struct background_seal, 1);
    g_autofree char *folder = g_path_get_dirname(path);
    conversion_init(&seal->conversion, &raw, REPLAY_ONGOING, open_anonymous_file(folder));
    recycler_init(&seal->recycler, &seal->conversion, mapping, size);
    seal->pool = &mapping->pool;
    seal->stop = g_async_queue_new();
    seal->sealer = g_thread_try_new("seal", replay_while_recording, seal, NULL);
    if (seal->sealer == NULL) {
        g_clear_pointer(&seal, background_seal_destroy);
    } else {
        seal->monitor = g_thread_try_new("seal-monitor", monitor_long_rounds, seal, NULL);
    }
    return seal;
}

static void join(struct background_seal *seal, GThread **thread)
{
    seal->pool->wanted |= 1U << CHUNK_CLASSES;
    futex_wake_all(&seal->pool->wanted);
    g_clear_pointer(thread, g_thread_join);
}

void background_seal_stop(struct background_seal *seal)
{
    if (seal->stop != NULL) {
        seal->stopping = true;
        g_async_queue_push(seal->stop, seal);
        join(seal, &seal->sealer);
        join(seal, &seal->monitor);
        recycler_deinit(&seal->recycler);
        g_clear_pointer(&seal->stop, g_async_queue_unref);
    }
}

void background_seal_destroy(struct background_seal *seal)
{
    background_seal_stop(seal);
    conversion_deinit(&seal->conversion);
    g_free(seal);
}

const struct conversion *background_seal_finish(struct background_seal *seal)
{
    background_seal_stop(seal);
    return conversion_replay(&seal->conversion) == 0 ? &seal->conversion : NULL;
}
