/* What the kernel says about the program's mappings. Needs the runtime lock. */
#ifndef ICHNAEA_RUNTIME_BASE_MAPS_H
#define ICHNAEA_RUNTIME_BASE_MAPS_H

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
    bool is_partial; /* for want of /proc, it is one page, and its file and PROT_EXEC are unknown */
};

enum mapping_trait {
    MAPPING_USERFAULT = 1U << 0,
    MAPPING_LOCKED = 1U << 1,
    MAPPING_WITHHELD = 1U << 2, /* from core dumps, or from children */
};

/* False if nothing is mapped there. */
bool maps_find(uintptr_t address, struct mapping *mapping);

/* The traits that some part of the range has, or all of them without /proc. Slow. */
unsigned maps_traits(uintptr_t start, uintptr_t end);

/* For mappings with `is_partial`: whether the address may lie in a range given to maps_note_code. */
bool maps_may_be_code(uintptr_t address);
void maps_note_code(uintptr_t start, uintptr_t end);

/* Call one of these, with or without the lock, after any change to a range's mapping. The last is for private memory
 * that no file backs. */
void maps_changed(uintptr_t start, uintptr_t end);
void maps_protected(uintptr_t start, uintptr_t end, int protection);
void maps_added(uintptr_t start, uintptr_t end, int protection);

#endif
