/* When pages get a second mapping, and when they lose it. */
#include "runtime/base/lock.h"
#include "runtime/base/module.h"
#include "runtime/guard/backend.h"
#include "runtime/guard/guard.h"
#include "runtime/guard/mirror.h"

/* A process that keeps going from one thread to several would do nothing but make mirrors and undo them. */
#define MOST_TIMES_THREADED 4U

static unsigned times_threaded;

/* A page whose objects come and go must not be swapped each time, so each loss makes the next page wait longer. */
static unsigned pages_emptied;
static unsigned requests_to_decline;

static bool mirrors_are_allowed(void)
{
    return !runtime_is_threaded() && !runtime_has(OPTION_NO_PATCH) && times_threaded <= MOST_TIMES_THREADED;
}

bool mirror_is_possible(uintptr_t address)
{
    const struct page *page = page_find(address);
    return page->mirror != 0 || (mirrors_are_allowed() && mirror_suits(page) && module_at(address) != NULL);
}

bool mirror_request(uintptr_t address)
{
    struct page *page = page_find(address);
    if (page == NULL || !mirrors_are_allowed() || !runtime_is_recording()) {
        return false;
    }
    if (page->mirror == 0 && requests_to_decline != 0) {
        requests_to_decline--;
    } else if (page->mirror == 0) {
        runtime_lock();
        mirror_create(page, page_floor(address));
        runtime_unlock();
    }
    return page->mirror != 0;
}

void mirror_after_unpin(uintptr_t start, size_t size)
{
    if (!mirror_exists()) {
        return;
    }
    FOR_EACH_PAGE (page, address, start, start + size) {
        if (page->mirror != 0 && page->pins == 0) {
            mirror_undo(address, address + PAGE_BYTES);
            requests_to_decline = pages_emptied++;
        }
    }
}

void guard_cancel_views(uintptr_t start, uintptr_t end)
{
    if (mirror_exists()) {
        runtime_lock();
        mirror_undo(start, end);
        runtime_unlock();
    }
}

void guard_before_advice(uintptr_t start, uintptr_t end, bool is_memory_policy)
{
    bool is_locked = false;
    for (struct module *module = modules_first(); module != NULL; module = module->next) {
        if (module->start >= end || module->end <= start) {
            continue;
        }
        if (!is_locked) {
            runtime_lock();
            is_locked = true;
        }
        module->is_advised = true;
        module->has_memory_policy |= is_memory_policy;
    }
    if (is_locked) {
        mirror_undo(start, end);
        runtime_unlock();
    }
}

void guard_before_locking_all(bool locks)
{
    runtime_lock();
    mirror_expect_locks(locks);
    runtime_unlock();
}

void guard_before_thread(void)
{
    if (runtime_is_threaded()) {
        return;
    }
    runtime_lock();
    times_threaded += times_threaded <= MOST_TIMES_THREADED;
    mirror_undo(0, USER_ADDRESS_END);
    runtime_unlock();
    /* What the caller has opened would be open to the new thread too. */
    mprotect_close(thread_self());
}
