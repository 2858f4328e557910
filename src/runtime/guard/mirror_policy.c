/* When pages get a second mapping, and when they lose it. */
#include "runtime/base/lock.h"
#include "runtime/base/module.h"
#include "runtime/base/table.h"
#include "runtime/guard/backend.h"
#include "runtime/guard/guard.h"
#include "runtime/guard/mirror.h"

/* A process that keeps going from one thread to several would do nothing but make mirrors and undo them. */
#define MOST_TIMES_THREADED 4U

static unsigned times_threaded;

/* A page whose objects come and go must not be swapped each time, so each loss makes the next page wait longer. */
static unsigned pages_emptied;
static unsigned requests_to_decline;

/* An offered page gets a mirror once the key has cost several times as much there. */
#define REQUESTS_PER_OFFERED_PAGE 32U

static struct table offered_regions;
static bool offers_are_void;

static bool mirrors_are_allowed(void)
{
    return !runtime_is_threaded() && !runtime_has(OPTION_NO_PATCH) && times_threaded <= MOST_TIMES_THREADED;
}

bool mirror_is_possible(uintptr_t address)
{
    const struct page *page = page_find(address);
    return page->mirror != 0 || (mirrors_are_allowed() && mirror_suits(page) && module_at(address) != NULL);
}

static bool is_busy(uintptr_t address)
{
    static struct {
        uint32_t page;
        uint32_t requests;
    } recent[32];
    const uint32_t page = (uint32_t)(address >> PAGE_SHIFT);
    const size_t slot = hash_mix(0, page) % COUNT_OF(recent);
    if (recent[slot].page != page && recent[slot].requests != 0) {
        recent[slot].requests--;
        return false;
    }
    recent[slot].page = page;
    recent[slot].requests = (recent[slot].requests + 1) % REQUESTS_PER_OFFERED_PAGE;
    return recent[slot].requests == 0;
}

static void create_if_due(struct page *page, uintptr_t address)
{
    const bool is_offered = !offers_are_void && table_get(&offered_regions, address & -GUARD_OFFERED_BYTES) != NULL;
    const struct module *module = is_offered ? NULL : module_at(address);
    if (!is_offered && module == NULL) {
        page->flags |= PAGE_KEEPS_MAPPING;
    } else if (!is_offered || is_busy(address)) {
        mirror_create(page, address, module);
    }
}

bool mirror_request(uintptr_t address)
{
    struct page *page = page_find(address);
    if (page == NULL || !mirrors_are_allowed() || !runtime_may_optimise() || !runtime_is_recording()) {
        return false;
    }
    if (page->mirror == 0 && requests_to_decline != 0) {
        requests_to_decline--;
    } else if (page->mirror == 0 && mirror_suits(page)) {
        runtime_lock();
        create_if_due(page, page_floor(address));
        runtime_unlock();
    }
    return page->mirror != 0;
}

void guard_offer(uintptr_t start)
{
    if (guard_key_bits != 0) {
        table_put(&offered_regions, start, &offered_regions);
    }
}

void guard_void_offers(void)
{
    if (!offers_are_void) {
        runtime_lock();
        offers_are_void = true;
        mirror_undo_offered();
        runtime_unlock();
    }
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
    if (!offers_are_void && pages_any(start, end, PAGE_KNOWN)) {
        guard_void_offers();
    }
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
