#include "analysis/races/origins.h"

struct origins {
    GHashTable *unstarted; /* by key */
    struct thread_origin of_threads[];
};

struct origins *origins_create(const struct trace *trace)
{
    struct origins *origins = g_malloc0(sizeof *origins + trace_threads(trace)->len * sizeof *origins->of_threads);
    origins->unstarted = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, g_free);
    return origins;
}

void origins_destroy(struct origins *origins)
{
    g_hash_table_unref(origins->unstarted);
    g_free(origins);
}

void origins_add(struct origins *origins, const struct event *event)
{
    const uint64_t *key = &event->sync->key;
    if (event->sync->operation == SYNC_CREATE) {
        const struct thread_origin origin = {event->thread, event->stack};
        g_hash_table_insert(origins->unstarted, g_memdup2(key, sizeof *key), g_memdup2(&origin, sizeof origin));
        return;
    }
    const struct thread_origin *origin = g_hash_table_lookup(origins->unstarted, key);
    if (origin != NULL) {
        origins->of_threads[event->thread->index] = *origin;
        g_hash_table_remove(origins->unstarted, key);
    }
}

struct thread_origin origins_find(const struct origins *origins, const struct thread *thread)
{
    return origins->of_threads[thread->index];
}
