/*
 * Views that generated code may use without entering the runtime, for bytes that are not watched. The guard grants them
 * page by page, to pages that have a second address, and takes them back when it must. Stubs find them in the filter.
 */
#ifndef ICHNAEA_RUNTIME_GUARD_SHORTCUTS_H
#define ICHNAEA_RUNTIME_GUARD_SHORTCUTS_H

#include "runtime/guard/filter.h"
#include "runtime/guard/views.h"

/* Filled in by main/. Each runs under the runtime lock. */
struct shortcut_hooks {
    void (*measure)(uintptr_t page, uint8_t lengths[PAGE_BYTES]);
    void (*leaving)(uintptr_t page); /* no code may use the page's near view once this returns */
};

extern struct shortcut_hooks shortcut_hooks;

/* Asks for a shortcut to the address's page, and says whether it has one. With `insists`, another page may lose its
 * own, and one that exists is measured again. Holds no line lock. */
bool shortcut_request(uintptr_t address, bool insists);

/* A view that lies within a 32-bit displacement of the module's code, and that only `leaving` ends; or a distance of
 * 0. */
struct view shortcut_near_view(uintptr_t address);

/* These need the runtime lock. */

/* The lengths of the page's shortcut, or NULL. */
uint8_t *shortcut_lengths(uintptr_t page);

/* If an operand that is always at that address has a shortcut now: a word in the low 2 GiB that leads there for as long
 * as it lasts, and to the address itself at other times. Else 0. */
uintptr_t shortcut_fixed(uintptr_t address, size_t size);

/* Call after lowering lengths. Any thread that is in a stub starts that again. */
void shortcuts_shortened(void);

/* For guard/, under the leaf lock: the range's second addresses are about to go. */
void shortcuts_revoke(uintptr_t start, uintptr_t end);

/* Likewise: a page's mark has changed. */
void shortcuts_refresh_fixed(void);

#endif
