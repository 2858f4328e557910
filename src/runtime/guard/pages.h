/* What the runtime knows of each page, in a radix tree that is read without a lock and never shrinks. */
#ifndef ICHNAEA_RUNTIME_GUARD_PAGES_H
#define ICHNAEA_RUNTIME_GUARD_PAGES_H

#include "runtime/arch/sys.h"

#include <stdatomic.h>

enum page_flag {
    PAGE_KNOWN = 1U << 0,   /* `protection` and PAGE_SHARED are valid, and the page is to be guarded */
    PAGE_GUARDED = 1U << 1, /* it is guarded now */
    PAGE_SHARED = 1U << 2,
    PAGE_FOREIGN_KEY = 1U << 3,   /* the program has put a protection key of its own on it */
    PAGE_EXECUTED = 1U << 4,      /* code runs from it, so mprotect must leave it readable */
    PAGE_KEEPS_MAPPING = 1U << 5, /* guard/mirror.c: shared memory could not stand in for it */
    PAGE_MOVED = 1U << 6,         /* guard/moves.c: its bytes are at its second address, and only there */
    PAGE_STAYS = 1U << 7,         /* the kernel has refused to move it */
};

struct page {
    _Atomic uint32_t covering; /* objects/index.c: the objects that cover the whole page */
    _Atomic uint32_t lines;    /* objects/index.c: the others */
    uint32_t pins;
    uint16_t opened; /* guard/mprotect.c: by how many threads */
    uint8_t flags;   /* enum page_flag */
    uint8_t protection : 3;
    uint8_t mirror : 5; /* guard/mirror.c: which second mapping has it, or 0 */
};

#define PAGES_LEAF_BITS 9U
#define PAGES_BRANCH_BITS 13U
#define PAGES_LEAF_SHIFT (PAGE_SHIFT + PAGES_LEAF_BITS)
#define PAGES_BRANCH_SHIFT (PAGES_LEAF_SHIFT + PAGES_BRANCH_BITS)

struct page_branch {
    struct page *_Atomic leaves[1U << PAGES_BRANCH_BITS];
};

/* Changes with anything that an address leads to: with its objects under their line locks, and with its view. */
extern _Atomic uint32_t page_epoch;

extern struct page_branch *_Atomic page_root[USER_ADDRESS_END >> PAGES_BRANCH_SHIFT];

static inline struct page *page_find(uintptr_t address)
{
    struct page_branch *branch = address < USER_ADDRESS_END ? page_root[address >> PAGES_BRANCH_SHIFT] : NULL;
    if (branch == NULL) {
        return NULL;
    }
    struct page *leaf = branch->leaves[address >> PAGES_LEAF_SHIFT & ((1U << PAGES_BRANCH_BITS) - 1)];
    return leaf != NULL ? &leaf[address >> PAGE_SHIFT & ((1U << PAGES_LEAF_BITS) - 1)] : NULL;
}

static inline bool page_has(uintptr_t address, enum page_flag flag)
{
    const struct page *page = page_find(address);
    return page != NULL && (page->flags & flag) != 0;
}

ALWAYS_INLINE bool page_is_pinned(uintptr_t address)
{
    const struct page *page = page_find(address);
    return page != NULL && page->pins != 0;
}

/* Makes entries for a range. Needs the runtime lock. */
bool pages_create(uintptr_t start, uintptr_t end);

/* The first entry at or after *address and before `end`, whose address it stores; or NULL. */
struct page *page_seek(uintptr_t *address, uintptr_t end);

/* The same, and quick where the very address has an entry. */
static inline struct page *page_next(uintptr_t *address, uintptr_t end)
{
    struct page *page = *address < end ? page_find(*address) : NULL;
    return page != NULL || *address >= end ? page : page_seek(address, end);
}

/* Runs the statement that follows for each page of the range that has an entry. */
#define FOR_EACH_PAGE(entry, address, start, end)                                                                      \
    for (uintptr_t address = page_floor(start), once_ = 1; once_ != 0; once_ = 0)                                      \
        for (struct page * (entry) = page_next(&(address), end); (entry) != NULL;                                      \
             (address) += PAGE_BYTES, (entry) = page_next(&(address), end))

bool pages_any(uintptr_t start, uintptr_t end, enum page_flag flag);

#endif
