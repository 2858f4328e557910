/*
 * A busy page of a module's data is made shared memory and mapped a second time, unguarded. Accesses can go there
 * without opening the guard, and those to neighbours without the runtime (neighbours.h).
 *
 * Such a page needs a private copy at fork, which no other thread may write meanwhile. So with a key, all of it is
 * undone before a second thread starts. Under mprotect the second mapping is what keeps threads exact, so it stays
 * until the process forks, and only the shortcuts go.
 */
#ifndef ICHNAEA_RUNTIME_PATCH_ALIAS_H
#define ICHNAEA_RUNTIME_PATCH_ALIAS_H

#include "runtime/core/runtime.h"
#include "runtime/guard/pages.h"

#define ALIAS_WINDOWS 32U
#define OPENINGS_PER_OFFER 127U

/* Address space that mirrors one module, in reach of its code. Number 0 stands for none. */
struct alias_window {
    uintptr_t module_start;
    intptr_t distance; /* from the module */
    /* For each offset below 1 << bits: how many bytes from there on, up to 255, are mapped here and not watched. */
    uint8_t *clearances;
    unsigned bits;
};

extern struct alias_window alias_windows[ALIAS_WINDOWS];

static inline uintptr_t alias_address(const struct page *page, uintptr_t address)
{
    return address + (uintptr_t)alias_windows[page->alias].distance;
}

bool alias_exists(void);

/* Whether sites may go to the second mapping without entering the runtime. */
bool alias_allows_shortcuts(void);

/* Gives the address's page a second mapping if it can have one, and says whether it has. */
bool alias_offer(uintptr_t address);

/* The guard has been opened for an access there. Pages earn a second mapping by a sample of these. */
static inline void alias_count_opening(uintptr_t address)
{
    static unsigned openings;
    if (!runtime_is_threaded() && unlikely(++openings % OPENINGS_PER_OFFER == 0)) {
        alias_offer(address);
    }
}

/* The program is about to say how the kernel is to treat these pages, which only their own mapping can take. */
void alias_before_advice(uintptr_t start, uintptr_t end, bool is_memory_policy);

/* The program is about to lock all of its memory, or to unlock it. */
void alias_before_locking_all(bool locks);

/* The rest needs the runtime lock and an open guard. */

/* Takes back the shortcuts that would miss a new object. */
void alias_object_added(uintptr_t start, size_t size);

/* Makes private again the pages that are left without an object. */
void alias_object_removed(uintptr_t start, size_t size);

/* Makes the pages private again, as they must be before the program changes their mapping. */
void alias_undo(uintptr_t start, uintptr_t end);

void alias_before_thread(void);

/* Before a fork, makes the child's copy. After it, the child moves that in and the parent drops it. */
void alias_before_fork(void);
void alias_after_fork(bool in_child);

#endif
