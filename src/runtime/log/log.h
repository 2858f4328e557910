/* Appending timed records to the calling thread's chunk. What is committed survives the process. */
#ifndef ICHNAEA_RUNTIME_LOG_LOG_H
#define ICHNAEA_RUNTIME_LOG_LOG_H

#include "format/records.h"
#include "runtime/arch/sys.h"
#include "runtime/base/thread.h"

/* The next time on this thread, for a record that no lock orders. */
static inline uint64_t log_now(struct thread *thread)
{
    thread->log.last_time = max_u64(cpu_ticks(), thread->log.last_time + 1);
    return thread->log.last_time;
}

void *log_refill(struct thread *thread, size_t size, uint64_t time);

/* Room for a record of `size` bytes, a multiple of 8 and at most log_record_limit(), or NULL. */
static inline void *log_reserve(struct thread *thread, size_t size, uint64_t time)
{
    if (unlikely(size > (size_t)(thread->log.limit - thread->log.cursor))) {
        return log_refill(thread, size, time);
    }
    return thread->log.cursor;
}

static inline void log_commit(struct thread *thread, size_t size, bool is_event)
{
    struct chunk *chunk = thread->log.chunk;
    thread->log.cursor += size;
    chunk->events += is_event;
    atomic_store_explicit(&chunk->length, (uint32_t)(thread->log.cursor - (uint8_t *)(chunk + 1)),
                          memory_order_release);
}

/* Reserves a record and fills in its timed_record. An event that finds no room is counted as dropped. */
void *log_begin(struct thread *thread, enum record_type type, size_t size, uint32_t stack, uint64_t time);
void log_end(struct thread *thread, const void *record);

size_t log_record_limit(void);

/* Faults now if the trace, or the thread's place in it, has been damaged. */
void log_check_reach(const struct thread *thread);

/* Call when the block passes to another thread: it carries on in the same chunk. */
void log_change_thread(struct thread *thread);

/* The thread's next records are that goroutine's. The first of them goes to log_refill, which says so. */
static inline void log_set_goroutine(struct thread *thread, uint64_t id)
{
    if (thread->log.goroutine != id + 1) {
        thread->log.goroutine = id + 1;
        thread->log.limit = thread->log.cursor;
    }
}

/* Closes the thread's chunk. A child of fork calls log_forget instead, since the chunk is its parent's. */
void log_close(struct thread *thread);
void log_forget(struct thread *thread);

#endif
