#include "runtime/guard/moves.h"

#include "runtime/base/assertions.h"
#include "runtime/base/lock.h"
#include "runtime/base/runtime.h"
#include "runtime/base/table.h"
#include "runtime/guard/backend.h"
#include "runtime/guard/loans.h"
#include "runtime/guard/shortcuts.h"

#include <sys/mman.h>

/* Second addresses are reserved in blocks of this size, and never left unmapped: the kernel would put other memory in a
 * hole, or grow a moved page of a stack into it. */
#define BLOCK_BYTES ((uintptr_t)1 << PAGES_LEAF_SHIFT)
#define ZONE_SHIFT 42U
#define SPARE_PAGES 32U

_Atomic uint32_t moves_begun;

static uint8_t *spare; /* each of its pages is a mapping */
static struct table blocks;
static _Atomic uint32_t zones; /* a bit for each 4 TiB that has a block */

bool moves_lie_in(uintptr_t start, uintptr_t end)
{
    for (uintptr_t at = start & -BLOCK_BYTES; at < min_u64(end, USER_ADDRESS_END) && start < end;) {
        if ((zones >> (at >> ZONE_SHIFT) & 1U) == 0) {
            at = ((at >> ZONE_SHIFT) + 1) << ZONE_SHIFT;
        } else if (table_get(&blocks, at) != NULL) {
            return true;
        } else {
            at += BLOCK_BYTES;
        }
    }
    return false;
}

static bool reserve_block(uintptr_t second)
{
    const uintptr_t block = second & -BLOCK_BYTES;
    if (table_get(&blocks, block) != NULL) {
        return true;
    }
    zones |= 1U << (block >> ZONE_SHIFT);
    return block != 0 && memory_reserve_at(block, BLOCK_BYTES) && table_put(&blocks, block, &blocks);
}

bool moves_reserve(uintptr_t page)
{
    return reserve_block(moves_other_address(page));
}

/* mremap wants several mappings to spare, and a page must be able to go back when the program has taken them all. */
static bool keep_spare_mappings(void)
{
    if (spare == NULL && (spare = memory_map(SPARE_PAGES * PAGE_BYTES)) != NULL) {
        for (size_t page = 0; page < SPARE_PAGES; page += 2) {
            SYS(mprotect, spare + page * PAGE_BYTES, PAGE_BYTES, PROT_NONE);
        }
    }
    return spare != NULL;
}

static bool give_up_spare_mappings(void)
{
    const bool had_any = spare != NULL;
    if (had_any) {
        memory_unmap(spare, SPARE_PAGES * PAGE_BYTES);
    }
    spare = NULL;
    return had_any;
}

static void reserve_again(uintptr_t second, size_t size)
{
    sys_mmap(second, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1);
}

/* How much of the range lies in its first mapping, at least. Linux 6.17 moves several at once, but may fail halfway
 * without saying where. No mapping can grow as large as is asked here, and the error tells the two cases apart. */
static size_t first_mapping_size(uintptr_t start, size_t size)
{
    while (size > PAGE_BYTES && SYS(mremap, start, size, USER_ADDRESS_END - 2 * PAGE_BYTES, 0) == -EFAULT) {
        size = page_ceil(size / 2);
    }
    return size;
}

/* Moving locked pages would unlock their neighbours, and count them against the limit once more each time. What stays
 * behind is locked too, since the program may look. */
static bool move_mapping(uintptr_t from, size_t size)
{
    const uintptr_t to = moves_other_address(from);
    const bool is_locked = SYS(msync, from, size, MS_INVALIDATE) == -EBUSY;
    if (is_locked) {
        SYS(munlock, from, size);
    }
    const int flags = MREMAP_MAYMOVE | MREMAP_FIXED;
    bool has_moved = !sys_failed(SYS(mremap, from, size, size, flags | MREMAP_DONTUNMAP, to));
    /* Past RLIMIT_AS nothing can be left behind, and the failure has already unmapped the other address. */
    if (!has_moved && moves_lie_in(from, from + 1)) {
        has_moved = !sys_failed(SYS(mremap, from, size, size, flags, to));
    }
    if (is_locked && has_moved) {
        SYS(mlock, to, size);
    }
    if (is_locked) {
        SYS(mlock, from, size);
    }
    return has_moved;
}

/* Moves inaccessible pages to their other address, and leaves an empty mapping behind. Returns how far it got. */
static size_t transfer(uintptr_t start, size_t size)
{
    size_t done = 0;
    while (done < size) {
        const size_t part = first_mapping_size(start + done, size - done);
        if (!move_mapping(start + done, part)) {
            break;
        }
        done += part;
    }
    return done;
}

static void set_flag(uintptr_t start, size_t size, enum page_flag flag, bool is_set)
{
    FOR_EACH_PAGE (page, address, start, start + size) {
        page->flags = is_set ? page->flags | flag : page->flags & ~flag;
    }
    page_epoch++;
}

static int second_protection(const struct page *page)
{
    return (page->protection & PROT_EXEC) != 0 ? (page->protection & ~PROT_EXEC) | PROT_READ : page->protection;
}

static void take_run_out(uintptr_t start, size_t size, const struct page *first)
{
    const uintptr_t second = moves_other_address(start);
    moves_begun++;
    size_t moved = 0;
    if (keep_spare_mappings() && reserve_block(second) &&
        (!runtime_has(OPTION_WRITES) || SYS(mprotect, start, size, PROT_NONE) == 0)) {
        moved = transfer(start, size);
    }
    /* This can fail only for want of a mapping to split off, and then the pages can go back as they came. */
    if (moved != 0 && SYS(mprotect, second, moved, second_protection(first)) != 0 && transfer(second, moved) == moved) {
        moved = 0;
    }
    set_flag(start, moved, PAGE_MOVED, true);
    if (moved != size) {
        if (moves_lie_in(second, second + 1)) {
            reserve_again(second + moved, size - moved);
        }
        set_flag(start + moved, size - moved, PAGE_STAYS, true);
        SYS(mprotect, start + moved, size - moved, mprotect_closed_protection(first));
    }
}

/* Code must be fetched, and patched, at its own address. */
static bool is_movable(const struct page *page)
{
    return page != NULL && (page->flags & (PAGE_GUARDED | PAGE_MOVED | PAGE_STAYS | PAGE_EXECUTED)) == PAGE_GUARDED &&
           page->opened == 0 && page->mirror == 0 && (page->protection & (PROT_EXEC | PROT_WRITE)) != PROT_EXEC;
}

static bool moves_with(uintptr_t address, const struct page *other)
{
    const struct page *page = page_find(address);
    return is_movable(page) && page->protection == other->protection;
}

void moves_take_out(uintptr_t start, uintptr_t end)
{
    ASSERT(leaf_lock_is_held());
    FOR_EACH_PAGE (page, address, start, end) {
        if (!is_movable(page)) {
            continue;
        }
        uintptr_t low = address;
        while (low % BLOCK_BYTES != 0 && moves_with(low - PAGE_BYTES, page)) {
            low -= PAGE_BYTES;
        }
        uintptr_t high = address + PAGE_BYTES;
        while (high % BLOCK_BYTES != 0 && moves_with(high, page)) {
            high += PAGE_BYTES;
        }
        take_run_out(low, high - low, page);
        address = high - PAGE_BYTES;
    }
}

static bool bring_run_back(uintptr_t start, size_t size, const struct page *first)
{
    const uintptr_t second = moves_other_address(start);
    shortcuts_revoke(start, start + size);
    loans_recall(start, start + size);
    moves_begun++;
    size_t moved = 0;
    do {
        moved +=
            SYS(mprotect, second + moved, size - moved, PROT_NONE) == 0 ? transfer(second + moved, size - moved) : 0;
    } while (moved != size && give_up_spare_mappings());
    if (moved != 0) {
        reserve_again(second, moved);
        set_flag(start, moved, PAGE_MOVED, false);
    }
    if (mprotect_closed_protection(first) != PROT_NONE) {
        SYS(mprotect, start, moved, mprotect_closed_protection(first));
    }
    if (moved != size) {
        SYS(mprotect, second + moved, size - moved, second_protection(first));
        report(GAP_NOT_ARMED,
               "The process ran out of mappings, so Ichnaea could not move a watched page back to its own address. The "
               "page may have seemed empty or inaccessible to the program; raise vm.max_map_count.");
    }
    return moved == size;
}

/* The end of the run of moved pages that starts with `first`, at `address`. */
static uintptr_t moved_run_end(const struct page *first, uintptr_t address, uintptr_t end)
{
    do {
        address += PAGE_BYTES;
    } while (address < end && address % BLOCK_BYTES != 0 && page_has(address, PAGE_MOVED) &&
             page_find(address)->protection == first->protection);
    return address;
}

bool moves_bring_back(uintptr_t start, uintptr_t end)
{
    ASSERT(leaf_lock_is_held());
    bool all = true;
    FOR_EACH_PAGE (page, address, start, end) {
        if ((page->flags & PAGE_MOVED) != 0) {
            const uintptr_t run_end = moved_run_end(page, address, end);
            all &= bring_run_back(address, run_end - address, page);
            address = run_end - PAGE_BYTES;
        }
    }
    return all;
}

void moves_discard(uintptr_t start, uintptr_t end)
{
    ASSERT(leaf_lock_is_held());
    FOR_EACH_PAGE (page, address, start, end) {
        if ((page->flags & PAGE_MOVED) != 0) {
            shortcuts_revoke(address, address + PAGE_BYTES);
            moves_begun++;
            reserve_again(moves_other_address(address), PAGE_BYTES);
            set_flag(address, PAGE_BYTES, PAGE_MOVED, false);
        }
    }
}
