/*
 * A busy page of a module's data is made shared memory and mapped a second time, unguarded, in the module's mirror.
 * Views and shortcuts lead there, so the guard need not be opened. Only guard/ uses this.
 *
 * Such a page needs a private copy at fork, which no other thread may write meanwhile. So with a key, all of it is
 * undone before a second thread starts. Under mprotect the second mapping is what keeps threads exact, so it stays
 * until the process forks, and only the shortcuts go. mirror_policy.c decides, and mirror.c does the mapping.
 */
#ifndef ICHNAEA_RUNTIME_GUARD_MIRROR_H
#define ICHNAEA_RUNTIME_GUARD_MIRROR_H

#include "runtime/base/module.h"
#include "runtime/base/runtime.h"
#include "runtime/base/thread.h"
#include "runtime/guard/pages.h"

#define MIRRORS 32U
#define ACCESSES_PER_REQUEST 127U

/* Address space as large as one module, in reach of its code. Number 0 stands for none. */
struct mirror {
    const struct module *module;
    intptr_t distance; /* from the module */
};

extern struct mirror mirrors[MIRRORS];

/* A thread may copy bytes while it has a view, so it announces the two separately. */
enum mirror_use { MIRROR_USE_VIEW, MIRROR_USE_COPY, MIRROR_USES };

/* The distance to the range's second mapping, or 0 unless it lies in one page that has one. Only a hint. */
static inline intptr_t mirror_distance(uintptr_t start, size_t size)
{
    const struct page *page = start % PAGE_BYTES + size <= PAGE_BYTES ? page_find(start) : NULL;
    return page != NULL ? mirrors[page->mirror].distance : 0;
}

/* The same, and it holds until mirror_leave. The runtime lock must not be taken in between. */
intptr_t mirror_enter(struct thread *thread, enum mirror_use use, uintptr_t start, size_t size);

static inline void mirror_leave(struct thread *thread, enum mirror_use use)
{
    atomic_store_explicit(&thread->guard.in_use[use], 0, memory_order_release);
}

/* Gives the address's page a second mapping if that is due, and says whether it has one. */
bool mirror_request(uintptr_t address);

static inline void mirror_count_access(uintptr_t address)
{
    static unsigned accesses;
    if (!runtime_is_threaded() && unlikely(++accesses % ACCESSES_PER_REQUEST == 0)) {
        mirror_request(address);
    }
}

bool mirror_exists(void);

/* The rest needs the runtime lock. */

/* Gives the page a second mapping if it can have one and has none. True if it did. */
bool mirror_create(struct page *page, uintptr_t address);

/* Makes the pages private again. */
void mirror_undo(uintptr_t start, uintptr_t end);

void mirror_revoke_shortcuts(void);

/* Whether the program has locked all of its memory. */
void mirror_expect_locks(bool locks);

/* Before a fork, makes the child's copy. After it, the child moves that in and the parent drops it. */
void mirror_before_fork(void);
void mirror_after_fork(bool in_child);

/* For guard_pin and guard_unpin. */
void mirror_after_pin(uintptr_t start, size_t size);
void mirror_after_unpin(uintptr_t start, size_t size);

#endif
