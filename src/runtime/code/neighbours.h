/*
 * Serving the sites that keep touching a watched object's neighbours, by a shortcut (guard/shortcuts.h).
 *
 * A RIP-relative one gets a new displacement if the page has a near view. Any other gets a stub that looks its address
 * up in the filter, and takes the shortcut without entering the runtime.
 */
#ifndef ICHNAEA_RUNTIME_CODE_NEIGHBOURS_H
#define ICHNAEA_RUNTIME_CODE_NEIGHBOURS_H

#include "runtime/arch/sys.h"
#include "runtime/code/site.h"

#define NEIGHBOUR_HITS_STEP 256U

void neighbours_consider(struct site *site, uintptr_t address, uint32_t hits);

/* Counts an access by the site that touched no object. Past a point it counts only a sample of them, so that threads
 * seldom write to the site. The caller holds no line lock. */
static inline void neighbours_count(struct thread *thread, struct site *site, uintptr_t address)
{
    uint32_t hits = atomic_load_explicit(&site->neighbour_hits, memory_order_relaxed);
    const bool is_sampled = hits >= SITE_MOST_HITS;
    if (is_sampled && likely(++thread->neighbour_hits % (NEIGHBOUR_HITS_STEP + 1) != 0)) {
        return;
    }
    hits += is_sampled ? NEIGHBOUR_HITS_STEP - hits % NEIGHBOUR_HITS_STEP : 1;
    atomic_store_explicit(&site->neighbour_hits, hits, memory_order_relaxed);
    if (unlikely(hits % NEIGHBOUR_HITS_STEP == 0)) {
        neighbours_consider(site, address, hits);
    }
}

/* These need the runtime lock. */

/* Sends a RIP-relative site by a near view if its page has one and it touches no object. */
bool neighbours_redirect(struct site *site);

/* Ends the shortcuts that would miss a new object there, or the redirects into a page. */
void neighbours_before_object(uintptr_t start, size_t size);
void neighbours_leave_page(uintptr_t page);

#endif
