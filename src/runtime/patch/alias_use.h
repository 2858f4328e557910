/* Reaching guarded memory through its second mapping (alias.h), which another thread may be taking away. */
#ifndef ICHNAEA_RUNTIME_PATCH_ALIAS_USE_H
#define ICHNAEA_RUNTIME_PATCH_ALIAS_USE_H

#include "runtime/core/thread.h"
#include "runtime/patch/alias.h"

/* The distance to the range's second mapping, or 0 unless it lies in one page that has one. Only a hint. */
static inline intptr_t alias_distance(uintptr_t start, size_t size)
{
    const struct page *page = start % PAGE_BYTES + size <= PAGE_BYTES ? page_find(start) : NULL;
    return page != NULL ? alias_windows[page->alias].distance : 0;
}

/* The same, and it holds until alias_leave. The runtime lock must not be taken in between. */
intptr_t alias_enter(struct thread *thread, uintptr_t start, size_t size);

static inline void alias_leave(struct thread *thread)
{
    atomic_store_explicit(&thread->alias_use, 0, memory_order_release);
}

/* As safe_read, for memory that may be guarded. */
size_t alias_read(void *to, uintptr_t from, size_t size);

/* Waits for the other threads that have entered at that page, waking those that sleep on a futex there. */
void alias_await_users(uintptr_t page);

#endif
