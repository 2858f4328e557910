#include "format/pool.h"

static uint64_t first_offset(uint64_t list)
{
    return (list & UINT32_MAX) * TRACE_PAGE;
}

/* The count of changes keeps a writer that was descheduled from mistaking a later list for the one that it saw. */
static uint64_t with_first(uint64_t list, uint64_t offset)
{
    return ((list >> 32) + 1) << 32 | offset / TRACE_PAGE;
}

unsigned pool_class_for(uint64_t payload)
{
    unsigned size_class = 0;
    while (size_class + 1 < CHUNK_CLASSES && (uint64_t)TRACE_PAGE << size_class < sizeof(struct chunk) + payload) {
        size_class++;
    }
    return size_class;
}

unsigned pool_class_of(uint32_t chunk_size)
{
    const unsigned size_class = pool_class_for(chunk_size - sizeof(struct chunk));
    return size_class - ((uint64_t)TRACE_PAGE << size_class > chunk_size);
}

bool pool_is_exhausted(const struct trace_header *trace, unsigned size_class)
{
    const struct chunk_pool *pool = &trace->pool;
    return pool->active != 0 && trace->full == 0 && first_offset(pool->free[size_class]) == 0 &&
           pool->allowance[size_class] <= 0;
}

static struct chunk *take_free(struct trace_header *trace, unsigned size_class)
{
    _Atomic uint64_t *head = &trace->pool.free[size_class];
    for (uint64_t list = *head; first_offset(list) != 0 && first_offset(list) < trace->end;) {
        struct chunk *chunk = trace_at(trace, first_offset(list));
        if (atomic_compare_exchange_weak(head, &list, with_first(list, chunk->next))) {
            return chunk;
        }
    }
    return NULL;
}

struct chunk *pool_claim(struct trace_header *trace, enum chunk_kind kind, uint64_t payload)
{
    const unsigned size_class = pool_class_for(payload);
    struct chunk *chunk = trace->full == 0 ? take_free(trace, size_class) : NULL;
    if (chunk != NULL) {
        chunk->kind = kind;
        chunk->claimed = trace_host_clock();
        chunk->generation++;
        return chunk;
    }
    /* Only a chunk of the class's full size comes back to it. A short recording does not pay for that. */
    const uint64_t size = (uint64_t)TRACE_PAGE << size_class;
    trace->pool.allowance[size_class] -= (int64_t)size;
    return trace_claim_chunk(trace, kind, trace->checkpoint != 0 ? size - sizeof *chunk : payload);
}

void pool_hand_back(struct trace_header *trace, struct chunk *chunk, unsigned size_class)
{
    chunk->generation++;
    chunk->length = 0;
    chunk->events = 0;
    chunk->space = 0;
    chunk->open = 1;
    _Atomic uint64_t *head = &trace->pool.free[size_class];
    uint64_t list = *head;
    do {
        chunk->next = first_offset(list);
    } while (!atomic_compare_exchange_weak(head, &list, with_first(list, trace_offset_of(trace, chunk))));
}
