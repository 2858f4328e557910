/* What the kernel says about the program's mappings. Needs the runtime lock. */
#ifndef ICHNAEA_RUNTIME_CORE_MAPS_H
#define ICHNAEA_RUNTIME_CORE_MAPS_H

#include <stdbool.h>
#include <stdint.h>

struct mapping {
    uintptr_t start;
    uintptr_t end;
    uint64_t file_offset;
    uint64_t device;
    uint64_t inode; /* 0 unless a file or shared memory backs it */
    int protection;
    bool shared;
};

/* False if nothing is mapped there. Without /proc it knows only whether that one page can be read and written. */
bool maps_find(uintptr_t address, struct mapping *mapping);

/* False if no part of the range is registered with a userfaultfd. Slow. */
bool maps_may_have_userfault(uintptr_t start, uintptr_t end);

/* Call, with or without the lock, whenever the program changes a mapping. */
void maps_changed(void);

#endif
