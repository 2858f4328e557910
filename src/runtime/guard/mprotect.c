/* The guard by page protection. A page is opened only while no other thread can run the program's code. */
#include "kernel/constants.h"
#include "runtime/base/assertions.h"
#include "runtime/base/lock.h"
#include "runtime/base/maps.h"
#include "runtime/base/runtime.h"
#include "runtime/guard/backend.h"
#include "runtime/guard/guard.h"
#include "runtime/guard/loans.h"
#include "runtime/guard/moves.h"
#include "runtime/guard/pages.h"
#include "runtime/guard/stop.h"
#include "runtime/guard/widening.h"

#include <sys/mman.h>

#define FAULT_WAS_FETCH 0x10U

/* With one thread, pages stay in place until opening them has cost more than moving them would. Under --writes a moved
 * page makes reads slow too, so there the openings must also be many and close together. */
#define OPENINGS_PER_MOVE 13U
#define OPENINGS_PER_MOVE_FOR_WRITES 1021U
#define TICKS_PER_BUSY_OPENING 30000U

int mprotect_closed_protection(const struct page *page)
{
    return runtime_has(OPTION_WRITES) || (page->flags & PAGE_EXECUTED) != 0 ? page->protection & ~PROT_WRITE
                                                                            : PROT_NONE;
}

static bool are_alike(const struct page *a, const struct page *b)
{
    return a->protection == b->protection && a->flags == b->flags;
}

static bool is_closed(const struct page *page)
{
    return page != NULL && (page->flags & (PAGE_GUARDED | PAGE_MOVED)) == PAGE_GUARDED && page->opened == 0;
}

int mprotect_present_protection(const struct page *page)
{
    if ((page->flags & PAGE_MOVED) != 0) {
        return PROT_NONE;
    }
    return is_closed(page) ? mprotect_closed_protection(page) : page->protection;
}

bool mprotect_is_in_the_way(const struct page *page, bool is_write)
{
    const int present = mprotect_present_protection(page);
    return (is_write ? (present & PROT_WRITE) == 0 : present == PROT_NONE) && page_allows(page, is_write);
}

/* Closes, or opens, each run of guarded pages in the range that no thread has open. Needs the leaf lock. */
static int64_t protect_runs(uintptr_t start, uintptr_t end, bool close)
{
    ASSERT(leaf_lock_is_held());
    int64_t result = 0;
    FOR_EACH_PAGE (first, address, start, end) {
        if (!is_closed(first)) {
            continue;
        }
        uintptr_t run_end = address + PAGE_BYTES;
        while (run_end < end && is_closed(page_find(run_end)) && are_alike(page_find(run_end), first)) {
            run_end += PAGE_BYTES;
        }
        if (close) {
            loans_recall(address, run_end);
        }
        moves_begun++;
        const int protection = close ? mprotect_closed_protection(first) : first->protection;
        const int64_t status = SYS(mprotect, address, run_end - address, protection);
        result = result != 0 ? result : status;
        address = run_end - PAGE_BYTES;
    }
    return result;
}

/* Needs the runtime lock and the leaf lock. */
static void leave_executable(uintptr_t start, uintptr_t end)
{
    FOR_EACH_PAGE (page, address, start, end) {
        if ((page->flags & PAGE_GUARDED) == 0 || (page->protection & PROT_EXEC) == 0) {
            continue;
        }
        if (!runtime_has(OPTION_WRITES)) {
            report(GAP_NOT_ARMED, "Reads of a watched object on a page of code were missed, because the mprotect "
                                  "backend must leave code readable; use a machine with protection keys, or --writes.");
        }
        page->flags |= PAGE_EXECUTED;
        moves_bring_back(address, address + 1);
        protect_runs(address, address + 1, true);
    }
}

void guard_before_denying_exec(uintptr_t start, uintptr_t end)
{
    runtime_lock();
    leaf_lock();
    leave_executable(start, guard_key_bits == 0 ? end : 0);
    leaf_unlock();
    runtime_unlock();
}

static int64_t guard(uintptr_t start, size_t size, int protection)
{
    /* Under MemoryDenyWriteExecute, a page that ceases to be executable stays so. */
    if ((protection & PROT_EXEC) != 0 && SYS(prctl, KERNEL_PR_GET_MDWE) > 0) {
        leave_executable(start, start + size);
    }
    const int64_t result = protect_runs(start, start + size, true);
    if (result == 0) {
        maps_protected(start, start + size, mprotect_closed_protection(page_find(start)));
    }
    return result;
}

static int64_t unguard(uintptr_t start, size_t size, int protection)
{
    if (!moves_bring_back(start, start + size)) {
        return -ENOMEM;
    }
    moves_begun++;
    const int64_t result = SYS(mprotect, start, size, protection);
    if (result == 0) {
        maps_protected(start, start + size, protection);
    }
    return result;
}

static bool owns_fault(const siginfo_t *info, const struct kernel_context *context)
{
    const uintptr_t address = (uintptr_t)info->si_addr;
    const struct page *page = page_find(address);
    if (info->si_code != SEGV_ACCERR || page == NULL || (context->error & FAULT_WAS_FETCH) != 0) {
        return false;
    }
    if ((page->flags & PAGE_GUARDED) != 0) {
        return page_allows(page, fault_was_write(context));
    }
    /* Another thread may have unguarded it since. Trying again settles that. */
    leaf_lock();
    const uint64_t generation = moves_begun;
    leaf_unlock();
    struct thread *thread = thread_self();
    const bool tried = thread->retried_at == address && thread->retried_generation == generation;
    thread->retried_at = address;
    thread->retried_generation = generation;
    return !tried;
}

bool guard_lets_code_run(const siginfo_t *info, const struct kernel_context *context)
{
    const bool is_fetch =
        info->si_signo == SIGSEGV && info->si_code == SEGV_ACCERR && (context->error & FAULT_WAS_FETCH) != 0;
    const uintptr_t address = (uintptr_t)info->si_addr;
    struct page *page = is_fetch && guard_key_bits == 0 ? page_find(address) : NULL;
    if (page == NULL || (page->flags & PAGE_GUARDED) == 0 || (page->protection & PROT_EXEC) == 0) {
        return false;
    }
    guard_before_denying_exec(address, address + 1);
    return true;
}

const struct guard_backend *mprotect_backend_start(void)
{
    static const struct guard_backend backend = {.guard = guard, .unguard = unguard, .owns_fault = owns_fault};
    guard_key_bits = 0;
    return &backend;
}

static void open_run(struct thread *thread, uintptr_t start, uintptr_t end)
{
    stop_begin(thread);
    moves_bring_back(start, end);
    /* With no mapping left for a split, the whole run can still be opened. */
    if (protect_runs(start, end, false) != 0) {
        while (page_has(start - PAGE_BYTES, PAGE_GUARDED)) {
            start -= PAGE_BYTES;
        }
        while (page_has(end, PAGE_GUARDED)) {
            end += PAGE_BYTES;
        }
        protect_runs(start, end, false);
    }
    struct range *run = buffer_extend(&thread->guard.opened_pages, sizeof *run);
    if (run == NULL) {
        report(GAP_NOT_ARMED,
               "Ichnaea ran out of memory and left a watched page unprotected, so accesses to it may be missing.");
        return;
    }
    *run = (struct range){start, end};
    FOR_EACH_PAGE (page, address, start, end) {
        page->opened++;
    }
}

void mprotect_open_range(struct thread *thread, uintptr_t start, size_t size)
{
    const uintptr_t end = size != 0 ? range_end(start, size) : 0;
    leaf_lock();
    FOR_EACH_PAGE (page, address, start, end) {
        if ((page->flags & PAGE_GUARDED) != 0) {
            uintptr_t run_end = address + PAGE_BYTES;
            while (run_end < end && page_has(run_end, PAGE_GUARDED)) {
                run_end += PAGE_BYTES;
            }
            open_run(thread, address, run_end);
            address = run_end - PAGE_BYTES;
        }
    }
    leaf_unlock();
}

static bool move_is_due(void)
{
    static unsigned openings;
    static uint64_t counted_since;
    const unsigned period = runtime_has(OPTION_WRITES) ? OPENINGS_PER_MOVE_FOR_WRITES : OPENINGS_PER_MOVE;
    if (++openings % period != 0) {
        return false;
    }
    const uint64_t ticks = cpu_ticks() - counted_since;
    counted_since += ticks;
    return !runtime_has(OPTION_WRITES) || ticks < (uint64_t)period * TICKS_PER_BUSY_OPENING;
}

static void close_runs(struct thread *thread)
{
    leaf_lock();
    const struct range *runs = (const struct range *)thread->guard.opened_pages.bytes;
    const size_t count = thread->guard.opened_pages.size / sizeof *runs;
    for (size_t i = 0; i < count; i++) {
        FOR_EACH_PAGE (page, address, runs[i].start, runs[i].end) {
            page->opened--;
        }
        protect_runs(runs[i].start, runs[i].end, true);
    }
    for (size_t i = move_is_due() ? 0 : count; i < min_u64(count, OPENINGS_PER_MOVE); i++) {
        if (!mirror_is_possible(runs[i].start)) {
            moves_take_out(runs[i].start, runs[i].start + 1);
        }
    }
    thread->guard.opened_pages.size = 0;
    leaf_unlock();
}

void mprotect_close(struct thread *thread)
{
    thread->guard.is_open = false;
    if (thread->guard.opened_pages.size != 0) {
        close_runs(thread);
    }
    if (stop_has_begun(thread)) {
        stop_end(thread);
    }
    if (thread->guard.pinned_pages.size != 0) {
        widening_end(thread);
    }
}
