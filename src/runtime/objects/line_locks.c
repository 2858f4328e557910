#include "runtime/objects/line_locks.h"

#include "runtime/base/assertions.h"
#include "runtime/base/lock.h"
#include "runtime/base/runtime.h"
#include "runtime/guard/pages.h"

LARGE_STATIC struct trace_lock line_locks[LINES_PER_PAGE];

static const struct thread *_Atomic holder_of_all;

void line_set_add(struct line_set *set, uintptr_t start, size_t size)
{
    const uintptr_t end = range_end(start, size);
    if (size >= PAGE_BYTES) {
        set->own = UINT64_MAX;
        set->shared |= pages_any(start, end, PAGE_SHARED) ? UINT64_MAX : 0;
        return;
    }
    for (uintptr_t line = start & -LINE_BYTES; line < end; line += LINE_BYTES) {
        set->own |= UINT64_C(1) << line_lock_number(line);
        if (page_has(line, PAGE_SHARED)) {
            set->shared |= UINT64_C(1) << (line >> LINE_SHIFT) % TRACE_SHARED_LOCKS;
        }
    }
}

void lines_lock(struct thread *thread, struct line_set set)
{
    ASSERT(inner_locks_are_free());
    if (!runtime_is_threaded() || holder_of_all == thread) {
        set.own = 0;
    }
    FOR_EACH_BIT (number, set.own) {
        lock_take(&line_locks[number], thread->lock_owner, LOCK_PRIVATE);
    }
    if (runtime.trace == NULL) {
        set.shared = 0;
    }
    FOR_EACH_BIT (number, set.shared) {
        lock_take(&runtime.trace->shared_locks[number], thread->lock_owner, LOCK_SHARED);
    }
    thread->touch.held = set;
}

void lines_lock_range(struct thread *thread, uintptr_t start, size_t size)
{
    struct line_set set = {0};
    line_set_add(&set, start, size);
    lines_lock(thread, set);
}

void lines_unlock(struct thread *thread)
{
    FOR_EACH_BIT (number, thread->touch.held.shared) {
        struct trace_lock *lock = &runtime.trace->shared_locks[number];
        lock->last_time = max_u64(lock->last_time, thread->log.last_time);
        lock_release(lock, thread->lock_owner);
    }
    FOR_EACH_BIT (number, thread->touch.held.own) {
        line_locks[number].last_time = max_u64(line_locks[number].last_time, thread->log.last_time);
        lock_release(&line_locks[number], thread->lock_owner);
    }
    thread->touch.held = (struct line_set){0};
}

void lines_lock_all(struct thread *thread)
{
    ASSERT(runtime_lock_is_held() && inner_locks_are_free());
    if (!runtime_is_threaded()) {
        return;
    }
    for (unsigned number = 0; number < LINES_PER_PAGE; number++) {
        lock_take(&line_locks[number], thread->lock_owner, LOCK_PRIVATE);
        thread->log.last_time = max_u64(thread->log.last_time, line_locks[number].last_time);
    }
    holder_of_all = thread;
}

void lines_unlock_all(struct thread *thread)
{
    if (holder_of_all != thread) {
        return;
    }
    holder_of_all = NULL;
    for (unsigned number = 0; number < LINES_PER_PAGE; number++) {
        line_locks[number].last_time = thread->log.last_time;
        atomic_store_explicit(&line_locks[number].owner, 0, memory_order_release);
    }
}

void lines_abandon(struct thread *thread)
{
    if (holder_of_all == thread) {
        holder_of_all = NULL;
    }
    for (unsigned number = 0; number < LINES_PER_PAGE; number++) {
        lock_release(&line_locks[number], thread->lock_owner);
    }
    thread->touch.held = (struct line_set){0};
}

bool lines_are_held(const struct thread *thread, uintptr_t start, size_t size)
{
    struct line_set wanted = {0};
    line_set_add(&wanted, start, size);
    uint64_t held = 0;
    for (unsigned number = 0; number < LINES_PER_PAGE; number++) {
        held |= (uint64_t)(line_locks[number].owner == thread->lock_owner) << number;
    }
    return !runtime_is_threaded() || (wanted.own & ~held) == 0;
}

uint64_t lines_now(struct thread *thread)
{
    uint64_t last = thread->log.last_time;
    FOR_EACH_BIT (number, thread->touch.held.own) {
        last = max_u64(last, line_locks[number].last_time);
    }
    FOR_EACH_BIT (number, thread->touch.held.shared) {
        last = max_u64(last, runtime.trace->shared_locks[number].last_time);
    }
    thread->log.last_time = max_u64(cpu_ticks(), last + 1);
    return thread->log.last_time;
}
