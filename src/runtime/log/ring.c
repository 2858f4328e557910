#include "runtime/log/ring.h"

#include "format/writer.h"
#include "runtime/base/lock.h"
#include "runtime/base/runtime.h"

#define CHUNKS_WANTED 64U
#define LARGEST_CHUNK (64U * TRACE_PAGE)

size_t ring_chunk_size(void)
{
    return min_u64(max_u64(page_floor(runtime.trace->config.ring_size / CHUNKS_WANTED), TRACE_PAGE), LARGEST_CHUNK);
}

static bool is_free(const struct chunk *chunk, const struct thread *thread)
{
    return chunk->open == 0 ||
           (chunk->pid != 0 && owner_is_gone(owner_of(chunk->open, chunk->pid), thread->lock_owner, LOCK_SHARED));
}

static struct chunk *recycle_after(struct trace_header *trace, const struct chunk *newest, const struct thread *thread)
{
    for (struct chunk *chunk = trace_at(trace, newest->next); chunk != newest; chunk = trace_at(trace, chunk->next)) {
        if (is_free(chunk, thread)) {
            trace->overwritten_until =
                max_u64(trace->overwritten_until, chunk->open != 0 ? cpu_ticks() : chunk->closed);
            chunk->generation |= 1U;
            trace->overwritten += chunk->events;
            chunk->length = 0;
            chunk->events = 0;
            chunk->pid = 0;
            chunk->claimed = trace_host_clock();
            chunk->open = 1;
            chunk->generation++;
            return chunk;
        }
    }
    return NULL;
}

static struct chunk *add_after(struct trace_header *trace, struct chunk *newest)
{
    struct chunk *chunk = trace_claim_chunk(trace, CHUNK_EVENTS, ring_chunk_size() - sizeof *chunk);
    if (chunk != NULL) {
        const uint64_t offset = trace_offset_of(trace, chunk);
        chunk->next = newest != NULL ? newest->next : offset;
        if (newest != NULL) {
            newest->next = offset;
        }
        trace->ring_bytes += chunk->size;
    }
    return chunk;
}

struct chunk *ring_claim(const struct thread *thread)
{
    struct trace_header *trace = runtime.trace;
    lock_take(&trace->ring_lock, thread->lock_owner, LOCK_SHARED);
    struct chunk *newest = trace->ring_cursor != 0 ? trace_at(trace, trace->ring_cursor) : NULL;
    const bool grown = newest != NULL && trace->ring_bytes >= trace->config.ring_size;
    struct chunk *chunk = grown ? recycle_after(trace, newest, thread) : NULL;
    if (chunk == NULL) {
        chunk = add_after(trace, newest);
    }
    if (chunk != NULL) {
        chunk->open = thread->process->pid_namespace ?: 1;
        trace->ring_cursor = trace_offset_of(trace, chunk);
    }
    lock_release(&trace->ring_lock, thread->lock_owner);
    return chunk;
}
