#include "runtime/log/backpressure.h"

#include "format/pool.h"
#include "runtime/base/lock.h"

/* The caller may hold a shared lock, or have stopped the other threads, and neither lasts for long. */
#define LONGEST_WAIT_NS 100000000U

void backpressure_wait(struct trace_header *trace, uint64_t payload)
{
    struct chunk_pool *pool = &trace->pool;
    const unsigned size_class = pool_class_for(payload);
    const uint32_t next_beat = pool->heartbeat + 1;
    for (struct backoff backoff = {0}; pool_is_exhausted(trace, size_class); backoff_wait(&backoff)) {
        if ((pool->wanted >> size_class & 1) == 0) {
            pool->wanted |= 1U << size_class;
            SYS(futex, &pool->wanted, FUTEX_WAKE, INT_MAX);
        }
        if (pool->stalled_at == next_beat || backoff.slept_ns >= LONGEST_WAIT_NS) {
            pool->stalled_at = next_beat;
            return;
        }
    }
}
