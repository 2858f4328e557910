/* Where the code of libc's own allocator lies. */
#ifndef ICHNAEA_RUNTIME_WATCH_LIBC_MALLOC_H
#define ICHNAEA_RUNTIME_WATCH_LIBC_MALLOC_H

#include "runtime/base/module.h"

#define LIBC_MALLOC_MOST_PARTS 16U

/* Whatever enters the allocator lies in these. Its helpers may not. */
struct libc_malloc {
    struct range hull;
    unsigned count;
    struct range parts[LIBC_MALLOC_MOST_PARTS];
};

extern struct libc_malloc libc_malloc;

/* Call before the allocator's symbols are rebound, or its code is diverted. */
void libc_malloc_find(const struct module *libc);

ALWAYS_INLINE bool libc_malloc_holds(uintptr_t address)
{
    for (unsigned i = 0; range_holds(libc_malloc.hull, address) && i < libc_malloc.count; i++) {
        if (range_holds(libc_malloc.parts[i], address)) {
            return true;
        }
    }
    return false;
}

#endif
