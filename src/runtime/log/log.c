#include "runtime/log/log.h"

#include "format/pool.h"
#include "runtime/base/runtime.h"
#include "runtime/log/backpressure.h"
#include "runtime/log/ring.h"
#include "runtime/log/sync_records.h"

#include <string.h>

/* Chunks start small, since most threads log little, and grow so that busy threads seldom need a new one. */
#define FIRST_CHUNK_SIZE TRACE_PAGE
#define LAST_CHUNK_SIZE (64U * TRACE_PAGE)
/* A chunk cannot be reused while it is open, so they stop growing when there are very many writers. */
#define OPEN_CHUNKS_SIZE (UINT64_C(32) << 20)

static bool is_event(const struct timed_record *record)
{
    switch (RECORD_TYPE(record->head)) {
    case RECORD_ACCESS:
        return (((const struct access_record *)record)->flags & ACCESS_HIDDEN) == 0;
    case RECORD_OBJECT:
        return ((const struct object_record *)record)->step <= STEP_UNWATCH;
    case RECORD_BLOCK:
        return ((const struct block_record *)record)->news != BLOCK_MISUSED;
    case RECORD_PENDING_WRITE:
    case RECORD_PENDING_WRITES_END:
    case RECORD_THREAD:
    case RECORD_GOROUTINE:
    case RECORD_FORK:
    case RECORD_HELD_LOCKS:
        return false;
    default:
        return true;
    }
}

static struct chunk *next_chunk(struct thread *thread, size_t size)
{
    struct trace_header *trace = runtime.trace;
    if (trace->config.ring_size != 0) {
        return ring_claim(thread);
    }
    const uint32_t wanted = thread->log.next_size != 0 ? thread->log.next_size : FIRST_CHUNK_SIZE;
    const bool roomy = trace->capacity - trace->end > UINT64_C(16) * wanted;
    const bool grows =
        wanted < LAST_CHUNK_SIZE && (uint64_t)wanted * (trace->processes + runtime.threads) < OPEN_CHUNKS_SIZE / 2;
    thread->log.next_size = roomy ? wanted << grows : FIRST_CHUNK_SIZE;
    const uint64_t payload = max_u64(size, wanted - sizeof(struct chunk));
    backpressure_wait(trace, payload);
    return pool_claim(trace, CHUNK_EVENTS, payload);
}

/* The limit is at the cursor when the thread or its goroutine is new, so that the next record comes here. */
static bool continue_chunk(struct thread *thread, size_t size, uint64_t time)
{
    struct thread_log *log = &thread->log;
    if (log->chunk == NULL) {
        return false;
    }
    uint8_t *end = (uint8_t *)log->chunk + log->chunk->size;
    const bool is_new = log->chunk_tid != thread->tid;
    if ((is_new ? sizeof(struct thread_record) : 0) + size > (size_t)(end - log->cursor)) {
        return false;
    }
    if (is_new) {
        *(struct thread_record *)log->cursor = (struct thread_record){
            .timed = {.head = RECORD_HEAD(RECORD_THREAD, sizeof(struct thread_record)), .time = time},
            .pid = thread->process->pid,
            .tid = thread->tid};
        log_commit(thread, sizeof(struct thread_record), false);
    }
    log->chunk_tid = thread->tid;
    log->limit = end;
    return true;
}

static bool start_chunk(struct thread *thread, size_t size)
{
    struct thread_log *log = &thread->log;
    log_close(thread);
    struct chunk *chunk = next_chunk(thread, size);
    if (chunk == NULL) {
        return false;
    }
    chunk->pid = thread->process->pid;
    chunk->tid = thread->tid;
    chunk->space = runtime.space;
    log->chunk = chunk;
    log->chunk_tid = thread->tid;
    log->cursor = (uint8_t *)(chunk + 1);
    log->limit = (uint8_t *)chunk + chunk->size;
    if (runtime.trace->config.ring_size != 0) {
        memset(log->restated, 0, sizeof log->restated);
    }
    return true;
}

static void *make_room(struct thread *thread, size_t size, uint64_t time)
{
    struct thread_log *log = &thread->log;
    size += log->goroutine != 0 ? sizeof(struct goroutine_record) : 0;
    if (runtime.trace == NULL || !(continue_chunk(thread, size, time) || start_chunk(thread, size))) {
        return NULL;
    }
    if (log->goroutine != 0) {
        *(struct goroutine_record *)log->cursor = (struct goroutine_record){
            .timed = {.head = RECORD_HEAD(RECORD_GOROUTINE, sizeof(struct goroutine_record)), .time = time},
            .id = log->goroutine - 1};
        log_commit(thread, sizeof(struct goroutine_record), false);
    }
    return log->cursor;
}

/* A ring may lose the records that took the thread's locks, so there each chunk lists them. */
void *log_refill(struct thread *thread, size_t size, uint64_t time)
{
    const size_t count = held_lock_count(thread);
    if (likely(!thread->log.has_unlogged_locks) &&
        (count == 0 || runtime.trace == NULL || runtime.trace->config.ring_size == 0)) {
        return make_room(thread, size, time);
    }
    const size_t list_size = sizeof(struct held_locks_record) + count * sizeof(struct sync_operand);
    struct held_locks_record *list = make_room(thread, list_size + size, time);
    if (list == NULL) {
        return NULL;
    }
    list->timed = (struct timed_record){.head = RECORD_HEAD(RECORD_HELD_LOCKS, list_size), .time = time};
    for (size_t i = 0; i < count; i++) {
        const struct held_lock *held = &held_locks(thread)[i];
        list->locks[i] = (struct sync_operand){.key = held->key,
                                               .address = held->address,
                                               .object = held->place.id,
                                               .offset = held->place.offset,
                                               .primitive = held->primitive,
                                               .operation = held->operation};
    }
    log_commit(thread, list_size, false);
    thread->log.has_unlogged_locks = false;
    return thread->log.cursor;
}

void *log_begin(struct thread *thread, enum record_type type, size_t size, uint32_t stack, uint64_t time)
{
    size = RECORD_ALIGN(size);
    struct timed_record *record = log_reserve(thread, size, time);
    if (record == NULL) {
        if (runtime.trace != NULL && type >= RECORD_MARK) {
            runtime.trace->dropped++;
        }
        return NULL;
    }
    /* A recycled chunk holds old bytes, which must not show through the padding. */
    ((uint64_t *)record)[size / 8 - 1] = 0;
    *record = (struct timed_record){.head = RECORD_HEAD(type, size), .stack = stack, .time = time};
    return record;
}

void log_end(struct thread *thread, const void *record)
{
    const struct timed_record *timed = record;
    log_commit(thread, RECORD_SIZE(timed->head), is_event(timed));
}

size_t log_record_limit(void)
{
    return runtime.trace->config.ring_size != 0 ? ring_chunk_size() / 2 : SIZE_MAX;
}

void log_check_reach(const struct thread *thread)
{
    const struct thread_log *log = &thread->log;
    if (runtime.trace != NULL) {
        (void)*(const volatile char *)runtime.trace;
    }
    if (log->chunk != NULL) {
        (void)*(const volatile char *)log->chunk;
        (void)*(const volatile uint8_t *)(log->cursor - 1);
    }
}

void log_change_thread(struct thread *thread)
{
    thread->log.limit = thread->log.cursor;
    thread->log.chunk_tid = 0;
}

void log_close(struct thread *thread)
{
    if (thread->log.chunk != NULL) {
        if (runtime.trace != NULL && runtime.trace->config.ring_size != 0) {
            thread->log.chunk->closed = thread->log.last_time;
        }
        thread->log.chunk->open = 0;
    }
    thread->log.chunk = NULL;
    thread->log.cursor = NULL;
    thread->log.limit = NULL;
}

void log_forget(struct thread *thread)
{
    thread->log.chunk = NULL;
    thread->log.held = NULL;
    thread->log.next_size = 0;
    log_close(thread);
}
