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
static uintptr_t aliased[MOST_PAGES];
static uintptr_t originals[MOST_PAGES]; /* where each one's own mapping waits, or 0 */
static _Atomic unsigned aliased_count;
static uintptr_t child_copy;
static unsigned thread_spells;

static bool open_window(unsigned number, const struct module *module)
{
    const size_t module_size = module->end - module->start;
    const unsigned bits = 64 - (unsigned)__builtin_clzll(module_size - 1);
    const uintptr_t start = code_space_map_near(module->start, module_size + ((size_t)1 << bits), PROT_NONE);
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

/* Fills the mapping at `fresh` from `contents`, and moves it to the page's address. No thread can write meanwhile. */
static bool swap_in(uintptr_t address, uintptr_t fresh, uintptr_t contents)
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
        if (contents == address) {
            original = originals[aliased_count] = set_aside(address);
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

static void create(struct page *page, uintptr_t address)
{
    const bool suitable = page->alias == 0 && aliased_count < MOST_PAGES && page->protection == READ_WRITE &&
                          (page->flags & (PAGE_GUARDED | PAGE_SHARED)) == PAGE_GUARDED;
    const struct module *module = suitable ? module_at(address) : NULL;
    const unsigned window = module != NULL ? window_for(module) : 0;
    const uintptr_t second = address + (uintptr_t)alias_windows[window].distance;
    if (window == 0 ||
        sys_failed(sys_mmap(second, PAGE_BYTES, READ_WRITE, MAP_SHARED | MAP_ANONYMOUS | MAP_FIXED, -1))) {
        return;
    }
    const int64_t fresh = SYS(mremap, second, 0, PAGE_BYTES, MREMAP_MAYMOVE);
    if (sys_failed(fresh) || !swap_in(address, (uintptr_t)fresh, address)) {
        return;
    }
    page->alias = (uint8_t)window;
    aliased[aliased_count++] = address;
    index_epoch++;
    alias_await_users(address);
    if (alias_allows_shortcuts()) {
        survey(address);
    }
}

static void create_in(uintptr_t start, uintptr_t end, uint32_t most_pins)
{
    FOR_EACH_PAGE (page, address, start, end) {
        if (page->pins != 0 && page->pins <= most_pins) {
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
    if (page->alias == 0) {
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
        if (aliased[i] < start + size && aliased[i] + PAGE_BYTES > start) {
            block(max_u64(start, aliased[i]), min_u64(start + size, aliased[i] + PAGE_BYTES));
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

void alias_undo(uintptr_t start, uintptr_t end)
{
    for (unsigned i = aliased_count; i-- > 0;) {
        const uintptr_t address = aliased[i];
        if (address >= end || address + PAGE_BYTES <= start) {
            continue;
        }
        struct page *page = page_find(address);
        const uintptr_t second = alias_address(page, address);
        end_shortcuts(address);
        page->alias = 0;
        index_epoch++;
        alias_await_users(second);
        const bool has_original = originals[i] != 0 && SYS(mprotect, originals[i], PAGE_BYTES, READ_WRITE) == 0;
        void *fresh = has_original ? (void *)originals[i] : memory_map(PAGE_BYTES);
        if (fresh == NULL || !swap_in(address, (uintptr_t)fresh, second)) {
            remark(REMARK_BEHAVIOUR,
                   "The tracer ran out of memory, and left a page of data shared with later children.");
        }
        aliased[i] = aliased[--aliased_count];
        originals[i] = originals[aliased_count];
    }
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
        end_shortcuts(aliased[i]);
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
        safe_read((void *)(child_copy + i * PAGE_BYTES), alias_address(page_find(aliased[i]), aliased[i]), PAGE_BYTES);
    }
}

void alias_after_fork(bool in_child)
{
    for (unsigned i = 0; in_child && i < aliased_count; i++) {
        const uintptr_t address = aliased[i];
        guard_lift(address, address + PAGE_BYTES);
        map_again(child_copy + i * PAGE_BYTES, alias_address(page_find(address), address));
        map_again(child_copy + i * PAGE_BYTES, address);
        guard_restore(address, address + PAGE_BYTES);
    }
    if (aliased_count != 0) {
        memory_unmap((void *)child_copy, aliased_count * PAGE_BYTES);
    }
}
