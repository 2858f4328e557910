/* The guard by page protection. While one thread has a page open, the others pass unseen. */
#include "kernel/constants.h"
#include "runtime/base/assertions.h"
#include "runtime/base/lock.h"
#include "runtime/base/runtime.h"
#include "runtime/guard/backend.h"
#include "runtime/guard/guard.h"
#include "runtime/guard/pages.h"

#include <sys/mman.h>

#define FAULT_WAS_WRITE 0x2U
#define FAULT_WAS_FETCH 0x10U

struct opened_run {
    uintptr_t start;
    uintptr_t end;
};

static _Atomic uint64_t unguardings;

static int closed_protection(const struct page *page)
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
    return page != NULL && (page->flags & PAGE_GUARDED) != 0 && page->opened == 0;
}

int mprotect_present_protection(const struct page *page)
{
    return is_closed(page) ? closed_protection(page) : page->protection;
}

/* On x86, a page that can be written or executed can be read too. */
static bool allows(int protection, bool is_write)
{
    return (protection & (is_write ? PROT_WRITE : PROT_READ | PROT_WRITE | PROT_EXEC)) != 0;
}

bool mprotect_is_in_the_way(const struct page *page, bool is_write)
{
    return !allows(mprotect_present_protection(page), is_write) && allows(page->protection, is_write);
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
        const int protection = close ? closed_protection(first) : first->protection;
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
        if ((page->flags & PAGE_GUARDED) != 0 && (page->protection & PROT_EXEC) != 0 && !runtime_has(OPTION_WRITES)) {
            report(GAP_NOT_ARMED, "Reads of a watched object on a page of code were missed, since mprotect cannot "
                                  "guard them; use a machine with protection keys, or --writes.");
            page->flags |= PAGE_EXECUTED;
            protect_runs(address, address + 1, true);
        }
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
    return protect_runs(start, start + size, true);
}

static int64_t unguard(uintptr_t start, size_t size, int protection)
{
    unguardings++;
    return SYS(mprotect, start, size, protection);
}

static bool owns_fault(const siginfo_t *info, const struct kernel_context *context)
{
    const uintptr_t address = (uintptr_t)info->si_addr;
    const struct page *page = page_find(address);
    if (info->si_code != SEGV_ACCERR || page == NULL || (context->error & FAULT_WAS_FETCH) != 0) {
        return false;
    }
    if ((page->flags & PAGE_GUARDED) != 0) {
        return allows(page->protection, (context->error & FAULT_WAS_WRITE) != 0);
    }
    /* Another thread may have unguarded it since, or be moving it to a new mapping. Trying again settles that. */
    leaf_lock();
    const uint64_t generation = unguardings + page_epoch;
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
    struct opened_run *run = buffer_extend(&thread->guard.opened_pages, sizeof *run);
    if (run == NULL) {
        report(GAP_NOT_ARMED, "The tracer ran out of memory and left a watched page unguarded.");
        return;
    }
    *run = (struct opened_run){start, end};
    FOR_EACH_PAGE (page, address, start, end) {
        page->opened++;
    }
}

/* Asked at both ends, since a thread may start or end while a page is open. */
static void report_other_threads(const struct thread *thread)
{
    if (runtime_is_threaded() && thread->guard.opened_pages.size != 0) {
        report(GAP_MPROTECT_THREADS, "The mprotect backend cannot see other threads' accesses while it handles "
                                     "one; use a machine with protection keys.");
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
    report_other_threads(thread);
}

void mprotect_close(struct thread *thread)
{
    thread->guard.is_open = false;
    if (thread->guard.opened_pages.size == 0) {
        return;
    }
    report_other_threads(thread);
    leaf_lock();
    const struct opened_run *runs = (const struct opened_run *)thread->guard.opened_pages.bytes;
    for (size_t i = 0; i < thread->guard.opened_pages.size / sizeof *runs; i++) {
        FOR_EACH_PAGE (page, address, runs[i].start, runs[i].end) {
            page->opened--;
        }
        protect_runs(runs[i].start, runs[i].end, true);
    }
    thread->guard.opened_pages.size = 0;
    leaf_unlock();
}
