#include "runtime/patch/alias.h"

#include "runtime/core/lock.h"
#include "runtime/core/maps.h"
#include "runtime/core/runtime.h"
#include "runtime/core/safe_memory.h"
#include "runtime/core/text.h"
#include "runtime/guard/guard.h"
#include "runtime/objects/index.h"
#include "runtime/patch/alias_use.h"
#include "runtime/patch/code_space.h"
#include "runtime/patch/neighbours.h"
#include "runtime/unwind/modules.h"

#include <sys/mman.h>

#define MOST_PAGES 64U
/* A process that keeps going from one thread to several would do nothing but make shortcuts and undo them. */
#define MOST_THREAD_SPELLS 4U
#define READ_WRITE (PROT_READ | PROT_WRITE)

struct alias_window alias_windows[ALIAS_WINDOWS];

static const struct module *window_modules[ALIAS_WINDOWS];
static struct aliased_page {
    uintptr_t address;
    uintptr_t original; /* where its own mapping waits, or 0 */
    bool is_locked;
} aliased[MOST_PAGES];
static _Atomic unsigned aliased_count;
static uintptr_t child_copy;
static unsigned thread_spells;
static bool expects_locks;
/* A page whose objects come and go must not be swapped each time, so each loss makes the next page wait longer. */
static unsigned pages_emptied;
static unsigned offers_to_decline;

static bool open_window(unsigned number, const struct module *module)
{
    const size_t module_size = module->end - module->start;
    const unsigned bits = 64 - (unsigned)__builtin_clzll(module_size - 1);
    const uintptr_t start = code_space_map_near(module->start, module_size + ((size_t)1 << bits));
    if (start == 0 || SYS(mprotect, start + module_size, (size_t)1 << bits, READ_WRITE) != 0) {
        return false;
    }
    window_modules[number] = module;
    alias_windows[number] =
        (struct alias_window){module->start, (intptr_t)(start - module->start), (uint8_t *)(start + module_size), bits};
    return true;
}

static unsigned window_for(const struct module *module)
{
    for (unsigned number = 1; number < ALIAS_WINDOWS; number++) {
        if (window_modules[number] == module || window_modules[number] == NULL) {
            return window_modules[number] == module || open_window(number, module) ? number : 0;
        }
    }
    return 0;
}

static uint8_t *clearance_at(uintptr_t address)
{
    const struct alias_window *window = &alias_windows[page_find(address)->alias];
    return window->clearances + (address - window->module_start);
}

/* Takes a range that lies within one page. */
static void block(uintptr_t start, uintptr_t end)
{
    uint8_t *first = clearance_at(start);
    memset(first, 0, end - start);
    for (size_t back = 1; back <= min_u64(start % PAGE_BYTES, UINT8_MAX); back++) {
        *(first - back) = (uint8_t)min_u64(*(first - back), back);
    }
}

static void block_object(void *page, uint32_t index)
{
    const struct object *object = object_at(index);
    block(max_u64(object->address, (uintptr_t)page), min_u64(object_end(object), (uintptr_t)page + PAGE_BYTES));
}

static void survey(uintptr_t page)
{
    uint8_t *clearances = clearance_at(page);
    for (size_t offset = 0; offset < PAGE_BYTES; offset++) {
        clearances[offset] = (uint8_t)min_u64(PAGE_BYTES - offset, UINT8_MAX);
    }
    index_visit(page, PAGE_BYTES, block_object, (void *)page);
}

/* Puts another mapping of the shared page at `from` in place of the page at `to`. */
static bool map_again(uintptr_t from, uintptr_t to)
{
    return SYS(mremap, from, 0, PAGE_BYTES, MREMAP_MAYMOVE | MREMAP_FIXED, to) == (int64_t)to;
}

bool alias_allows_shortcuts(void)
{
    return !runtime_is_threaded() && !runtime_has(OPTION_NO_PATCH) && thread_spells <= MOST_THREAD_SPELLS;
}

/* A copy of the page's mapping, so that the page can be its file's again later. 0 before Linux 5.13. The page is left
 * empty and closed. */
static uintptr_t set_aside(uintptr_t address)
{
    if (SYS(mprotect, address, PAGE_BYTES, PROT_NONE) != 0) {
        return 0;
    }
    const int64_t aside =
        SYS(mremap, address, PAGE_BYTES, PAGE_BYTES, MREMAP_MAYMOVE | MREMAP_DONTUNMAP, memory_far_address(PAGE_BYTES));
    return sys_failed(aside) ? 0 : (uintptr_t)aside;
}

/* Fills the mapping at `fresh` from `contents`, and moves it to the page's address. No thread can write meanwhile.
 * If `aside` is given, the page's own mapping is kept there. */
static bool swap_in(uintptr_t address, uintptr_t fresh, uintptr_t contents, uintptr_t *aside)
{
    const bool has_key = guard_key_bits != 0;
    if (has_key) {
        guard_lift(address, address + PAGE_BYTES);
    }
    leaf_lock();
    index_epoch++;
    const int protection = has_key ? READ_WRITE : mprotect_present_protection(page_find(address));
    bool swapped = SYS(mprotect, address, PAGE_BYTES, contents == address ? PROT_READ : PROT_NONE) == 0;
    uintptr_t original = 0;
    if (swapped) {
        memcpy((void *)fresh, (const void *)contents, PAGE_BYTES);
        if (aside != NULL) {
            original = *aside = set_aside(address);
        }
        swapped =
            SYS(mprotect, fresh, PAGE_BYTES, protection) == 0 &&
            SYS(mremap, fresh, PAGE_BYTES, PAGE_BYTES, MREMAP_MAYMOVE | MREMAP_FIXED, address) == (int64_t)address;
    }
    if (!swapped) {
        memory_unmap((void *)fresh, PAGE_BYTES);
        if (original != 0) {
            SYS(mremap, original, PAGE_BYTES, PAGE_BYTES, MREMAP_MAYMOVE | MREMAP_FIXED, address);
        }
        SYS(mprotect, address, PAGE_BYTES, protection);
    }
    leaf_unlock();
    maps_changed();
    if (has_key) {
        guard_restore(address, address + PAGE_BYTES);
    }
    return swapped;
}

/* Shared memory can be locked, but it would lose the other traits. */
static bool can_be_shared(const struct module *module, struct aliased_page *entry)
{
    const bool may_have_traits = module->is_advised || expects_locks || runtime_has(OPTION_ATTACHED);
    const unsigned traits = may_have_traits ? maps_traits(entry->address, entry->address + PAGE_BYTES) : 0;
    entry->is_locked = traits == MAPPING_LOCKED;
    return !module->has_memory_policy && (traits == 0 || entry->is_locked);
}

static void restore_lock(const struct aliased_page *entry)
{
    if (entry->is_locked) {
        SYS(mlock, entry->address, PAGE_BYTES);
    }
}

static void create(struct page *page, uintptr_t address)
{
    const bool suitable = page->alias == 0 && aliased_count < MOST_PAGES && page->protection == READ_WRITE &&
                          (page->flags & (PAGE_GUARDED | PAGE_SHARED | PAGE_KEEPS_MAPPING)) == PAGE_GUARDED &&
                          page->pins != 0;
    const struct module *module = suitable ? module_at(address) : NULL;
    struct aliased_page entry = {.address = address};
    if (module != NULL && !can_be_shared(module, &entry)) {
        page->flags |= PAGE_KEEPS_MAPPING;
        return;
    }
    const unsigned window = module != NULL ? window_for(module) : 0;
    const uintptr_t second = address + (uintptr_t)alias_windows[window].distance;
    if (window == 0 ||
        sys_failed(sys_mmap(second, PAGE_BYTES, READ_WRITE, MAP_SHARED | MAP_ANONYMOUS | MAP_FIXED, -1)) ||
        (entry.is_locked && SYS(mlock, second, PAGE_BYTES) != 0)) {
        return;
    }
    const int64_t fresh = SYS(mremap, second, 0, PAGE_BYTES, MREMAP_MAYMOVE);
    if (sys_failed(fresh)) {
        return;
    }
    /* Setting a locked page aside would unlock its neighbours too. */
    if (entry.is_locked) {
        SYS(munlock, address, PAGE_BYTES);
    }
    if (!swap_in(address, (uintptr_t)fresh, address, &entry.original)) {
        restore_lock(&entry);
        return;
    }
    page->alias = (uint8_t)window;
    aliased[aliased_count] = entry;
    aliased_count++;
    index_epoch++;
    alias_await_users(address);
    if (alias_allows_shortcuts()) {
        survey(address);
    }
}

static void create_in(uintptr_t start, uintptr_t end, uint32_t most_pins)
{
    FOR_EACH_PAGE (page, address, start, end) {
        if (page->pins <= most_pins) {
            create(page, address);
        }
    }
}

bool alias_exists(void)
{
    return aliased_count != 0;
}

bool alias_offer(uintptr_t address)
{
    struct page *page = page_find(address);
    if (page == NULL || !alias_allows_shortcuts() || !runtime_is_recording()) {
        return false;
    }
    if (page->alias == 0 && offers_to_decline != 0) {
        offers_to_decline--;
    } else if (page->alias == 0) {
        runtime_lock();
        create(page, page_floor(address));
        runtime_unlock();
    }
    return page->alias != 0;
}

void alias_object_added(uintptr_t start, size_t size)
{
    /* The page can be read for a moment, which only an object that is not yet armed can afford. */
    if (guard_key_bits == 0 && runtime_is_threaded() && module_at(start) != NULL) {
        create_in(start, start + size, 1);
    }
    bool any = false;
    for (unsigned i = 0; i < aliased_count; i++) {
        const uintptr_t address = aliased[i].address;
        if (address < start + size && address + PAGE_BYTES > start) {
            block(max_u64(start, address), min_u64(start + size, address + PAGE_BYTES));
            any = true;
        }
    }
    if (any) {
        neighbours_take_back(start, start + size);
    }
}

static void end_shortcuts(uintptr_t address)
{
    neighbours_take_back(address, address + PAGE_BYTES);
    memset(clearance_at(address), 0, PAGE_BYTES);
}

/* For when mremap fails, as it does near the limit on mappings. The page is empty for a moment. */
static bool rebuild_in_place(uintptr_t address, uintptr_t contents)
{
    if (runtime_is_threaded()) {
        return false;
    }
    guard_lift(address, address + PAGE_BYTES);
    const bool mapped =
        !sys_failed(sys_mmap(address, PAGE_BYTES, READ_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1));
    if (mapped) {
        memcpy((void *)address, (const void *)contents, PAGE_BYTES);
    }
    maps_changed();
    guard_restore(address, address + PAGE_BYTES);
    return mapped;
}

/* Gives the page a private mapping again, and takes its entry out of the list. */
static void make_private(struct aliased_page *entry, uintptr_t contents)
{
    const uintptr_t address = entry->address;
    struct page *page = page_find(address);
    const uintptr_t second = alias_address(page, address);
    end_shortcuts(address);
    page->alias = 0;
    index_epoch++;
    alias_await_users(second);
    const bool has_original = entry->original != 0 && SYS(mprotect, entry->original, PAGE_BYTES, READ_WRITE) == 0;
    void *fresh = has_original ? (void *)entry->original : memory_map(PAGE_BYTES);
    if ((fresh == NULL || !swap_in(address, (uintptr_t)fresh, contents, NULL)) &&
        !rebuild_in_place(address, contents)) {
        report(GAP_NOT_ARMED, "The tracer ran out of memory or mappings, and left a page of data shared between a "
                              "process and its children; raise vm.max_map_count.");
    }
    restore_lock(entry);
    /* A stale copy would end up in core dumps, and count as locked memory. */
    sys_mmap(second, PAGE_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1);
    *entry = aliased[--aliased_count];
}

void alias_undo(uintptr_t start, uintptr_t end)
{
    for (unsigned i = aliased_count; i-- > 0;) {
        const uintptr_t address = aliased[i].address;
        if (address < end && address + PAGE_BYTES > start) {
            make_private(&aliased[i], alias_address(page_find(address), address));
        }
    }
}

void alias_object_removed(uintptr_t start, size_t size)
{
    if (aliased_count == 0) {
        return;
    }
    FOR_EACH_PAGE (page, address, start, start + size) {
        if (page->alias != 0 && page->pins == 0) {
            alias_undo(address, address + PAGE_BYTES);
            offers_to_decline = pages_emptied++;
        }
    }
}

void alias_before_advice(uintptr_t start, uintptr_t end, bool is_memory_policy)
{
    for (struct module *module = modules_first(); module != NULL; module = module->next) {
        if (module->start < end && module->end > start) {
            runtime_lock();
            module->is_advised = true;
            module->has_memory_policy |= is_memory_policy;
            alias_undo(start, end);
            runtime_unlock();
        }
    }
}

void alias_before_locking_all(bool locks)
{
    runtime_lock();
    expects_locks = locks;
    for (unsigned i = 0; !locks && i < aliased_count; i++) {
        aliased[i].is_locked = false;
    }
    runtime_unlock();
}

void alias_before_thread(void)
{
    if (runtime_is_threaded()) {
        return;
    }
    thread_spells += thread_spells <= MOST_THREAD_SPELLS;
    if (guard_key_bits != 0) {
        alias_undo(0, USER_ADDRESS_END);
        return;
    }
    for (const struct module *module = modules_first(); module != NULL && guard_is_up(); module = module->next) {
        create_in(module->start, module->end, UINT32_MAX);
    }
    for (unsigned i = 0; i < aliased_count; i++) {
        end_shortcuts(aliased[i].address);
    }
}

void alias_before_fork(void)
{
    if (runtime_is_threaded()) {
        alias_undo(0, USER_ADDRESS_END);
    }
    if (aliased_count == 0) {
        return;
    }
    const int64_t copy =
        sys_mmap(0, aliased_count * PAGE_BYTES, READ_WRITE, MAP_SHARED | MAP_ANONYMOUS | MAP_POPULATE, -1);
    if (sys_failed(copy)) {
        alias_undo(0, USER_ADDRESS_END);
        return;
    }
    child_copy = (uintptr_t)copy;
    for (unsigned i = 0; i < aliased_count; i++) {
        const uintptr_t address = aliased[i].address;
        safe_read((void *)(child_copy + i * PAGE_BYTES), alias_address(page_find(address), address), PAGE_BYTES);
    }
}

/* In the child, which inherits no lock. */
static void move_copy_in(struct aliased_page *entry, uintptr_t copy)
{
    const uintptr_t address = entry->address;
    entry->is_locked = false;
    guard_lift(address, address + PAGE_BYTES);
    if (!map_again(copy, alias_address(page_find(address), address)) || !map_again(copy, address)) {
        make_private(entry, copy);
    }
    guard_restore(address, address + PAGE_BYTES);
}

void alias_after_fork(bool in_child)
{
    const unsigned count = aliased_count;
    for (unsigned i = count; in_child && i-- > 0;) {
        move_copy_in(&aliased[i], child_copy + i * PAGE_BYTES);
    }
    if (count != 0) {
        memory_unmap((void *)child_copy, count * PAGE_BYTES);
    }
}
