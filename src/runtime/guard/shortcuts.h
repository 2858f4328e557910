/*
 * Views that generated code may use without entering the runtime, for bytes that are not watched. The guard grants them
 * page by page, and takes them back when it must. All pages of one region have the same distance.
 */
#ifndef ICHNAEA_RUNTIME_GUARD_SHORTCUTS_H
#define ICHNAEA_RUNTIME_GUARD_SHORTCUTS_H

#include "runtime/guard/views.h"

#define SHORTCUT_REGIONS 32U

struct shortcut_region {
    uintptr_t start;
    size_t size;
    struct view view;
};

/* Filled in by main/. Each runs under the runtime lock. */
struct shortcut_hooks {
    void (*granted)(uintptr_t page);
    void (*revoking)(uintptr_t page); /* no code may use the view once this returns */
};

extern struct shortcut_hooks shortcut_hooks;

/* Asks for a shortcut to the address's page, and says whether it has one. Holds no line lock. */
bool shortcut_request(uintptr_t address);

/* Whether generated code may start to use one now. */
bool shortcuts_are_allowed(void);

/* The number of the region that has the address's page, or 0 if that has no shortcut. */
unsigned shortcut_region_of(uintptr_t address);
struct shortcut_region shortcut_region(unsigned number);

#endif
