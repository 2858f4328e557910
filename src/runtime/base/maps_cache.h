/* The mappings that are known, in order of address. Before Linux 6.11, asking the kernel about one means reading about
 * all, so the cache follows each change and is seldom emptied. Only base/maps.c uses this, under the leaf lock. */
#ifndef ICHNAEA_RUNTIME_BASE_MAPS_CACHE_H
#define ICHNAEA_RUNTIME_BASE_MAPS_CACHE_H

#include "runtime/base/maps.h"

#include <stddef.h>

bool maps_cache_find(uintptr_t address, struct mapping *mapping);
size_t maps_cache_count(void);

/* Replaces what is known of the mapping's range. */
void maps_cache_add(const struct mapping *mapping);
void maps_cache_forget(uintptr_t start, uintptr_t end);
void maps_cache_protect(uintptr_t start, uintptr_t end, int protection);

#endif
