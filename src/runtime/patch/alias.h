/*
 * Neighbours at no cost. A busy page of a module's data is made shared memory and mapped a second time, unguarded, so
 * that a RIP-relative access to a neighbour needs only a new displacement, and any other access no opening of the
 * guard.
 *
 * Such a page needs a private copy at fork, which no other thread may write meanwhile. So this is for a process with
 * one thread, and all of it is undone before a second starts.
 */
#ifndef ICHNAEA_RUNTIME_PATCH_ALIAS_H
#define ICHNAEA_RUNTIME_PATCH_ALIAS_H

#include "runtime/core/runtime.h"
#include "runtime/guard/pages.h"
#include "runtime/stub/site.h"

#define ALIAS_WINDOWS 32U
#define NEIGHBOUR_HITS_STEP 256U
#define OPENINGS_PER_OFFER 127U

extern intptr_t alias_distances[ALIAS_WINDOWS];

static inline uintptr_t alias_address(const struct page *page, uintptr_t address)
{
    return address + (uintptr_t)alias_distances[page->alias];
}

void alias_consider(struct site *site, uintptr_t address, uint32_t hits);

/* The site has touched `address`, and no object. Holds no line lock; the guard may be open or closed. */
static inline void alias_count_neighbour(struct site *site, uintptr_t address)
{
    const uint32_t hits = atomic_load_explicit(&site->neighbour_hits, memory_order_relaxed) + 1;
    atomic_store_explicit(&site->neighbour_hits, hits, memory_order_relaxed);
    if (unlikely(hits % NEIGHBOUR_HITS_STEP == 0)) {
        alias_consider(site, address, hits);
    }
}

void alias_offer(uintptr_t address);

/* The guard has been opened and closed for an access there. Pages earn a second mapping by sampling these. */
static inline void alias_count_opening(uintptr_t address)
{
    static unsigned openings;
    if (!runtime_is_threaded() && unlikely(++openings % OPENINGS_PER_OFFER == 0)) {
        alias_offer(address);
    }
}

/* The rest needs the runtime lock and an open guard. */

/* Sends the site to the second mapping if its page has one and it touches no object. */
bool alias_redirect(struct site *site);

/* Takes back the redirects that would miss a new object. */
void alias_object_added(uintptr_t start, size_t size);

/* Makes the pages private again, as they must be before the program changes their mapping or starts a thread. */
void alias_undo(uintptr_t start, uintptr_t end);

/* Before a fork, makes the child's copy. After it, the child moves that in and the parent drops it. */
void alias_before_fork(void);
void alias_after_fork(bool in_child);

#endif
