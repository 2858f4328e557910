/*
 * Serving the sites that keep touching a watched object's neighbours, through the second mapping (alias.h).
 *
 * A RIP-relative one gets a new displacement. Any other gets a stub that looks its address up in the window's
 * clearances, and runs the instruction there without entering the runtime.
 */
#ifndef ICHNAEA_RUNTIME_PATCH_NEIGHBOURS_H
#define ICHNAEA_RUNTIME_PATCH_NEIGHBOURS_H

#include "runtime/stub/site.h"

#define NEIGHBOUR_HITS_STEP 256U

void neighbours_consider(struct site *site, uintptr_t address, uint32_t hits);

/* The site has touched `address`, and no object. Holds no line lock. */
static inline void neighbours_count(struct site *site, uintptr_t address)
{
    const uint32_t hits = atomic_load_explicit(&site->neighbour_hits, memory_order_relaxed) + 1;
    atomic_store_explicit(&site->neighbour_hits, hits, memory_order_relaxed);
    if (unlikely(hits % NEIGHBOUR_HITS_STEP == 0)) {
        neighbours_consider(site, address, hits);
    }
}

/* These need the runtime lock. */

/* Sends a RIP-relative site to the second mapping if its page has one and it touches no object. */
bool neighbours_redirect(struct site *site);

/* Undoes the redirects into the range. */
void neighbours_take_back(uintptr_t start, uintptr_t end);

#endif
