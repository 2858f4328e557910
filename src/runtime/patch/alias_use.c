#include "runtime/patch/alias_use.h"

#include "runtime/core/safe_memory.h"

#include <limits.h>
#include <linux/futex.h>

intptr_t alias_enter(struct thread *thread, uintptr_t start, size_t size)
{
    intptr_t distance = alias_distance(start, size);
    /* Whoever changes the mapping does so before it looks at what each thread has announced. */
    for (bool settled = !runtime_is_threaded(); !settled;) {
        const intptr_t announced = distance;
        thread->alias_use = start + (uintptr_t)announced;
        distance = alias_distance(start, size);
        settled = distance == announced;
    }
    return distance;
}

size_t alias_read(void *to, uintptr_t from, size_t size)
{
    struct thread *thread = thread_self();
    if (!alias_exists()) {
        return safe_read(to, from, size);
    }
    size_t done = 0;
    for (bool whole = true; whole && done < size;) {
        const uintptr_t start = from + done;
        const size_t wanted = min_u64(size - done, PAGE_BYTES - start % PAGE_BYTES);
        const size_t got =
            safe_read((uint8_t *)to + done, start + (uintptr_t)alias_enter(thread, start, wanted), wanted);
        alias_leave(thread);
        whole = got == wanted;
        done += got;
    }
    return done;
}

void alias_await_users(uintptr_t page)
{
    atomic_thread_fence(memory_order_seq_cst);
    for (const struct thread *other = thread_list(); other != NULL; other = other->next) {
        for (uintptr_t use = other->alias_use; other->in_use != 0 && page_floor(use) == page; use = other->alias_use) {
            SYS(futex, use, FUTEX_WAKE_PRIVATE, INT_MAX);
            SYS(sched_yield);
        }
    }
}
