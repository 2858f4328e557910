/* The tables by which a stub finds out, without entering the runtime, that an address is not guarded or has a shortcut.
 * They lie in the low 2 GiB, where a stub can reach them without a second register. */
#ifndef ICHNAEA_RUNTIME_GUARD_FILTER_H
#define ICHNAEA_RUNTIME_GUARD_FILTER_H

#include "runtime/arch/sys.h"

#define FILTER_SLOTS 0x10000U
#define FILTER_FIXED_OPERANDS 512U

/* Any greater mark is the number of a shortcut, which one of the pages with that slot has. */
enum filter_mark { FILTER_CLEAR, FILTER_GUARDED, FILTER_FIRST_SHORTCUT, FILTER_MARKS = 256 };

struct filter {
    /* For each byte of a shortcut's page: how many from there on, up to 255, are in the page and not watched. */
    uint8_t lengths[FILTER_MARKS][PAGE_BYTES];
    /* From an address to its length, and from there to its view. For an address on another page, the first leads to 256
     * MiB or more from the table. */
    uint64_t to_length[FILTER_MARKS];
    uint64_t to_view[FILTER_MARKS];
    uint8_t marks[FILTER_SLOTS]; /* by bits 12 to 27 of an address */
    /* What those tables say for some operands whose address never changes: the view, or else that address. */
    _Atomic uint64_t fixed[FILTER_FIXED_OPERANDS];
};

/* NULL until a page is guarded, or if there is no room. */
extern struct filter *guard_filter;

static inline size_t filter_slot(uintptr_t address)
{
    return (address >> PAGE_SHIFT) % FILTER_SLOTS;
}

/* For guard/. */
void filter_create(void);
void filter_count_page(uintptr_t address, int change);

#endif
