#include "runtime/guard/guard.h"
#include "runtime/guard/stack_limit.h"

#include "kernel/constants.h"
#include "runtime/base/assertions.h"
#include "runtime/base/lock.h"
#include "runtime/base/maps.h"
#include "runtime/base/module.h"
#include "runtime/base/runtime.h"
#include "runtime/guard/backend.h"
#include "runtime/guard/filter.h"
#include "runtime/guard/heap_map.h"
#include "runtime/guard/mirror.h"
#include "runtime/guard/moves.h"
#include "runtime/guard/pages.h"
#include "runtime/guard/stop.h"
#include "runtime/guard/userfault.h"

#include <sys/mman.h>

/* Each run of guarded pages costs two of the process's 65,530 mappings. Past the budget, gaps are guarded too. */
#define RUN_BUDGET 4096
#define GAP_PAGES_PER_RUN_OVER_BUDGET 2

static const struct guard_backend *backend;
static _Atomic size_t guarded_pages;
static int64_t runs;
static bool has_met_shared;
static struct mapping mergeable;

bool guard_start(enum trace_backend *choice)
{
    backend = *choice != BACKEND_MPROTECT ? pkey_backend_start() : NULL;
    if (backend != NULL) {
        *choice = BACKEND_PKEY;
        return true;
    }
    backend = mprotect_backend_start();
    if (*choice == BACKEND_PKEY) {
        return false;
    }
    *choice = BACKEND_MPROTECT;
    return true;
}

static void count_page(uintptr_t address, int change)
{
    const int neighbours = page_has(address - PAGE_BYTES, PAGE_GUARDED) + page_has(address + PAGE_BYTES, PAGE_GUARDED);
    runs += (int64_t)change * (1 - neighbours);
    guarded_pages += (size_t)change;
    filter_count_page(address, change);
    if (change < 0) {
        heap_map_forget(address);
    }
}

static void set_guarded(struct page *page, uintptr_t address, bool guarded)
{
    if (((page->flags & PAGE_GUARDED) != 0) != guarded) {
        page->flags ^= PAGE_GUARDED;
        count_page(address, guarded ? 1 : -1);
    }
}

static void set_range_guarded(uintptr_t start, uintptr_t end, bool guarded)
{
    FOR_EACH_PAGE (page, address, start, end) {
        set_guarded(page, address, guarded);
    }
}

typedef bool page_test(const struct page *page);

/* Guards or unguards the pages that pass the test, one call for each run of equal protection. */
static int64_t switch_pages(uintptr_t start, uintptr_t end, page_test *test, bool guarded)
{
    ASSERT(runtime_lock_is_held());
    FOR_EACH_PAGE (first, address, start, end) {
        if (!test(first)) {
            continue;
        }
        uintptr_t run_end = address + PAGE_BYTES;
        for (; run_end < end; run_end += PAGE_BYTES) {
            const struct page *page = page_find(run_end);
            if (page == NULL || !test(page) || page->protection != first->protection) {
                break;
            }
        }
        /* A page counts as guarded for as long as it can fault. */
        leaf_lock();
        if (guarded) {
            set_range_guarded(address, run_end, true);
        }
        const int64_t result =
            (guarded ? backend->guard : backend->unguard)(address, run_end - address, first->protection);
        if (guarded == (result != 0)) {
            set_range_guarded(address, run_end, false);
        }
        leaf_unlock();
        if (guarded && result != 0) {
            return result;
        }
        address = run_end - PAGE_BYTES;
    }
    return 0;
}

static bool wants_guard(const struct page *page)
{
    /* The kernel gives execute-only memory a key of its own, under which every access faults natively. */
    return (page->flags & (PAGE_KNOWN | PAGE_GUARDED | PAGE_FOREIGN_KEY)) == PAGE_KNOWN &&
           (page->protection != PROT_EXEC || guard_key_bits == 0);
}

static bool is_guarded(const struct page *page)
{
    return (page->flags & PAGE_GUARDED) != 0;
}

static bool is_guarded_for_nothing(const struct page *page)
{
    return is_guarded(page) && page->pins == 0;
}

static void adopt(uintptr_t start, uintptr_t end, const struct mapping *mapping)
{
    has_met_shared |= mapping->shared;
    FOR_EACH_PAGE (page, address, start, end) {
        if ((page->flags & PAGE_KNOWN) == 0) {
            page->flags = (page->flags & PAGE_FOREIGN_KEY) | PAGE_KNOWN | (mapping->shared ? PAGE_SHARED : 0);
            page->protection = (uint8_t)mapping->protection;
        }
    }
}

/* The edge of a guarded run near `edge`, within the mapping, or `edge` itself. `step` is a page up or down. */
static uintptr_t bridged(uintptr_t edge, intptr_t step, const struct mapping *mapping)
{
    const uintptr_t limit = step < 0 ? mapping->start : mapping->end;
    int64_t pages_left = (runs - RUN_BUDGET) * GAP_PAGES_PER_RUN_OVER_BUDGET;
    for (uintptr_t at = edge; pages_left > 0; at += (uintptr_t)step, pages_left--) {
        if (page_has(step < 0 ? at - PAGE_BYTES : at, PAGE_GUARDED)) {
            return at;
        }
        if (at == limit) {
            break;
        }
    }
    return edge;
}

/* The parts of a mapping that are first written under different keys, or at different addresses, can never be merged
 * again, and mremap then fails. So one page is written before the mapping is split. */
static void keep_mergeable(uintptr_t address, const struct mapping *mapping)
{
    if (mapping->inode == 0 && (address < mergeable.start || address >= mergeable.end)) {
        SYS(madvise, address, PAGE_BYTES, KERNEL_MADV_POPULATE_WRITE);
        mergeable = *mapping;
    }
}

/* Finds out whether the page is executable. Guarding it with the wrong protection would crash the program. */
static bool learn_if_executable(struct mapping *mapping)
{
    if (maps_may_be_code(mapping->start)) {
        report(GAP_NOT_ARMED,
               "An object was never watched: its page may hold code, and the process could not open /proc to find out. "
               "Mount /proc for that process, or raise its limit on file descriptors.");
        return false;
    }
    mapping->protection |= module_has_code_in_page(mapping->start) ? PROT_EXEC : 0;
    return true;
}

/* Learns the protection of the pinned pages, and widens the range over any gap that is to be guarded with them. */
static bool learn_pinned(uintptr_t *start, uintptr_t *end)
{
    bool all_mapped = true;
    const uintptr_t pinned_end = *end;
    FOR_EACH_PAGE (page, address, *start, pinned_end) {
        struct mapping mapping;
        if (page->pins == 0 || (page->flags & PAGE_KNOWN) != 0) {
            continue;
        }
        if (!maps_find(address, &mapping) || (mapping.is_partial && !learn_if_executable(&mapping))) {
            all_mapped = false;
            break;
        }
        uintptr_t run_end = address + PAGE_BYTES;
        while (run_end < min_u64(mapping.end, pinned_end) && page_find(run_end) != NULL &&
               page_find(run_end)->pins != 0) {
            run_end += PAGE_BYTES;
        }
        uintptr_t low = bridged(address, -(intptr_t)PAGE_BYTES, &mapping);
        uintptr_t high = bridged(run_end, PAGE_BYTES, &mapping);
        if (high - low != run_end - address && userfault_overlaps(low, high)) {
            low = address;
            high = run_end;
        }
        keep_mergeable(address, &mapping);
        pages_create(low, high);
        adopt(low, high, &mapping);
        *start = min_u64(*start, low);
        *end = max_u64(*end, high);
    }
    return all_mapped;
}

static int64_t raise_guard(uintptr_t start, uintptr_t end)
{
    return runtime.paused || runtime.ended ? 0 : switch_pages(start, end, wants_guard, true);
}

static void report_foreign_key(void)
{
    report(GAP_NOT_ARMED, "The program put a protection key of its own on a watched page. A page can have only one "
                          "key, so accesses there were missed; use --backend mprotect.");
}

int guard_pin(uintptr_t start, size_t size)
{
    ASSERT(runtime_lock_is_held());
    uintptr_t low = page_floor(start);
    uintptr_t high = page_ceil(start + size);
    filter_create();
    if (!pages_create(low, high)) {
        return -ENOMEM;
    }
    bool ready = true;
    FOR_EACH_PAGE (page, address, low, high) {
        page->pins++;
        ready = ready && is_guarded(page);
    }
    int64_t result = 0;
    if (!ready) {
        stack_limit_note_page(low);
        result = learn_pinned(&low, &high) ? raise_guard(low, high) : -EFAULT;
    }
    if (result != 0) {
        guard_unpin(start, size);
        return (int)result;
    }
    if (!ready && pages_any(low, high, PAGE_FOREIGN_KEY)) {
        report_foreign_key();
    }
    return 0;
}

static void unguard_unpinned(uintptr_t start, uintptr_t end)
{
    switch_pages(start, end, is_guarded_for_nothing, false);
    FOR_EACH_PAGE (page, address, start, end) {
        if (page->pins == 0 && !is_guarded(page)) {
            page->flags &= PAGE_FOREIGN_KEY;
        }
    }
}

void guard_unpin(uintptr_t start, size_t size)
{
    ASSERT(runtime_lock_is_held());
    const uintptr_t end = page_ceil(start + size);
    bool some_free = false;
    FOR_EACH_PAGE (page, address, start, end) {
        some_free |= --page->pins == 0;
    }
    if (some_free && runs <= RUN_BUDGET) {
        unguard_unpinned(start, end);
    }
    mirror_after_unpin(start, size);
}

void guard_lift(uintptr_t start, uintptr_t end)
{
    switch_pages(start, end, is_guarded, false);
}

void guard_step_aside(struct thread *thread, uintptr_t start, uintptr_t end)
{
    if (pages_any(start, end, PAGE_GUARDED)) {
        stop_begin(thread);
        guard_lift(start, end);
    }
}

void guard_restore(uintptr_t start, uintptr_t end)
{
    const int64_t result = raise_guard(start, end);
    if (result != 0) {
        report(GAP_NOT_ARMED, "A watched page could not be protected again (error %u), so accesses to it were missed.",
               (unsigned)-result);
    }
}

void guard_unmapped(uintptr_t start, uintptr_t end)
{
    mergeable.end = 0;
    leaf_lock();
    moves_discard(start, end);
    FOR_EACH_PAGE (page, address, start, end) {
        if (page->flags != 0) {
            set_guarded(page, address, false);
            page->flags = 0;
        }
    }
    leaf_unlock();
}

void guard_mapped(uintptr_t start, uintptr_t end)
{
    guard_unmapped(start, end);
    learn_pinned(&start, &end);
    guard_restore(start, end);
}

void guard_protected(uintptr_t start, uintptr_t end, int protection, int key)
{
    const bool foreign = key > 0 && guard_key_bits != 0;
    if (foreign) {
        pages_create(start, end);
    }
    FOR_EACH_PAGE (page, address, start, end) {
        if (key >= 0) {
            page->flags = (page->flags & ~PAGE_FOREIGN_KEY) | (foreign ? PAGE_FOREIGN_KEY : 0);
        }
        if ((page->flags & PAGE_KNOWN) != 0) {
            page->protection = (uint8_t)(protection & (PROT_READ | PROT_WRITE | PROT_EXEC));
            set_guarded(page, address, false);
        }
        if (foreign && page->pins != 0) {
            report_foreign_key();
        }
    }
    guard_restore(start, end);
}

bool guard_is_up(void)
{
    return guarded_pages != 0;
}

bool guard_has_shared_pages(void)
{
    return has_met_shared && pages_any(0, USER_ADDRESS_END, PAGE_SHARED);
}

bool guard_is_lost_by_protecting(int key)
{
    return guard_key_bits == 0 || key == 0;
}

bool guard_owns_fault(const siginfo_t *info, const struct kernel_context *context)
{
    return backend != NULL && info->si_signo == SIGSEGV && backend->owns_fault(info, context);
}

bool guard_faulted_in_view(const siginfo_t *info)
{
    const uintptr_t address = (uintptr_t)info->si_addr;
    return (info->si_signo == SIGSEGV || info->si_signo == SIGBUS) && info->si_code > 0 &&
           moves_lie_in(address, address + 1);
}

bool guard_lies_in(uintptr_t start, uintptr_t end)
{
    return moves_lie_in(start, end);
}

bool guard_knows(uintptr_t start, uintptr_t end)
{
    FOR_EACH_PAGE (page, address, start, end) {
        if (page->pins != 0 || page->flags != 0 || page->mirror != 0) {
            return true;
        }
    }
    return false;
}
