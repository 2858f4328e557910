#include "runtime/guard/pages.h"

#include "runtime/base/assertions.h"
#include "runtime/base/lock.h"
#include "runtime/base/memory.h"

#define LEAF_SPAN ((uintptr_t)1 << PAGES_LEAF_SHIFT)
#define BRANCH_SPAN ((uintptr_t)1 << PAGES_BRANCH_SHIFT)

_Atomic uint32_t page_epoch;
LARGE_STATIC struct page_branch *_Atomic page_root[USER_ADDRESS_END >> PAGES_BRANCH_SHIFT];

/* No entry lies outside these, which makes a walk over everything short. */
static _Atomic uintptr_t lowest = USER_ADDRESS_END;
static _Atomic uintptr_t highest;

bool pages_create(uintptr_t start, uintptr_t end)
{
    ASSERT(runtime_lock_is_held());
    for (uintptr_t address = start & -LEAF_SPAN; address < end; address += LEAF_SPAN) {
        if (page_find(address) != NULL) {
            continue;
        }
        struct page_branch *branch = page_root[address >> PAGES_BRANCH_SHIFT];
        if (branch == NULL) {
            branch = memory_take(sizeof *branch);
        }
        struct page *leaf = memory_take(sizeof *leaf << PAGES_LEAF_BITS);
        if (branch == NULL || leaf == NULL) {
            return false;
        }
        lowest = min_u64(lowest, address);
        highest = max_u64(highest, address + LEAF_SPAN);
        branch->leaves[address % BRANCH_SPAN / LEAF_SPAN] = leaf;
        page_root[address >> PAGES_BRANCH_SHIFT] = branch;
    }
    return true;
}

struct page *page_seek(uintptr_t *address, uintptr_t end)
{
    end = min_u64(end, highest);
    for (uintptr_t at = max_u64(*address, lowest); at < end;) {
        struct page *page = page_find(at);
        if (page != NULL) {
            *address = at;
            return page;
        }
        at = (at | ((page_root[at >> PAGES_BRANCH_SHIFT] != NULL ? LEAF_SPAN : BRANCH_SPAN) - 1)) + 1;
    }
    return NULL;
}

bool pages_any(uintptr_t start, uintptr_t end, enum page_flag flag)
{
    FOR_EACH_PAGE (page, address, start, end) {
        if ((page->flags & flag) != 0) {
            return true;
        }
    }
    return false;
}
