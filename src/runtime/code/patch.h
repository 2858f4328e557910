/* Putting patches in and taking them out. Needs the runtime lock and an open guard. */
#ifndef ICHNAEA_RUNTIME_CODE_PATCH_H
#define ICHNAEA_RUNTIME_CODE_PATCH_H

#include "runtime/code/draft.h"
#include "runtime/code/site.h"

/* Covers the site with a patch that follows its present flags, in place of any that it has. Patches in the way are
 * removed, and come back when their sites trap again. */
bool patch_site(struct site *site);

/* Gives a RIP-relative site that no jump covers the displacement of site->redirect, in place. */
bool patch_displacement(struct site *site);

/* Changes the byte that patches take for the site's original first one, and removes those that consist of it. */
bool patch_first_byte(struct site *site, uint8_t byte);

/* A stub that stands in for the site alone, and that no jump leads to. 0 if there is no room. */
uintptr_t patch_make_stub(struct site *site);

/* The stand-in for an instruction that a patch hides, or else the address. It needs no table of sites, and no lock
 * while every thread is held. */
uintptr_t patches_find_entry(uintptr_t address);

void patch_remove(struct patch *patch);

typedef bool patch_test(const struct patch *patch, const void *context);
void patches_remove_if(patch_test *test, const void *context);
void patches_remove_in(uintptr_t start, uintptr_t end);

#endif
