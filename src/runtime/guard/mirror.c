#include "runtime/guard/mirror.h"

#include "runtime/arch/safe_memory.h"
#include "runtime/base/lock.h"
#include "runtime/base/maps.h"
#include "runtime/base/module.h"
#include "runtime/base/runtime.h"
#include "runtime/guard/guard.h"
#include "runtime/guard/moves.h"
#include "runtime/guard/shortcuts.h"

#include <string.h>
#include <sys/mman.h>

#define MOST_PAGES 64U

#define READ_WRITE (PROT_READ | PROT_WRITE)

struct mirror mirrors[MIRRORS];

static struct mirrored_page {
    uintptr_t address;
    uintptr_t original; /* where its own mapping waits, or 0 */
    bool is_locked;
} mirrored[MOST_PAGES];
static _Atomic unsigned mirrored_count;
static uintptr_t child_copy;

static bool expects_locks;

static uintptr_t mirror_address(const struct page *page, uintptr_t address)
{
    return address + (uintptr_t)mirrors[page->mirror].distance;
}

static bool reserve_mirror(unsigned number, struct mirror wanted)
{
    const size_t size = wanted.module != NULL ? wanted.module->end - wanted.start : GUARD_OFFERED_BYTES;
    const uintptr_t second = memory_reserve_near(wanted.start, size);
    if (second != 0) {
        mirrors[number] = (struct mirror){wanted.module, wanted.start, (intptr_t)(second - wanted.start)};
    }
    return second != 0;
}

/* The last quarter of the mirrors and of their pages is kept for modules. */
static unsigned mirror_for(const struct module *module, uintptr_t address)
{
    const struct mirror wanted = {.module = module,
                                  .start = module != NULL ? module->start : address & -GUARD_OFFERED_BYTES};
    const unsigned limit = module != NULL ? MIRRORS : mirrored_count < MOST_PAGES / 4 * 3 ? MIRRORS / 4 * 3 : 0;
    for (unsigned number = 1; number < limit; number++) {
        if (mirrors[number].module == module && mirrors[number].start == wanted.start) {
            return number;
        }
        if (mirrors[number].distance == 0) {
            return reserve_mirror(number, wanted) ? number : 0;
        }
    }
    return 0;
}

/* Puts another mapping of the shared page at `from` in place of the page at `to`. */
static bool map_again(uintptr_t from, uintptr_t to)
{
    return SYS(mremap, from, 0, PAGE_BYTES, MREMAP_MAYMOVE | MREMAP_FIXED, to) == (int64_t)to;
}

static bool move_page(uintptr_t from, uintptr_t to)
{
    return SYS(mremap, from, PAGE_BYTES, PAGE_BYTES, MREMAP_MAYMOVE | MREMAP_FIXED, to) == (int64_t)to;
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

/* Fills the mapping at `fresh` from `contents`, and moves it to the page's address.
 * If `aside` is given, the page's own mapping is kept there. */
static bool swap_in(uintptr_t address, uintptr_t fresh, uintptr_t contents, uintptr_t *aside)
{
    const bool has_key = guard_key_bits != 0;
    if (has_key) {
        guard_lift(address, address + PAGE_BYTES);
    }
    leaf_lock();
    page_epoch++;
    const int protection = has_key ? READ_WRITE : mprotect_present_protection(page_find(address));
    bool swapped = SYS(mprotect, address, PAGE_BYTES, contents == address ? PROT_READ : PROT_NONE) == 0;
    uintptr_t original = 0;
    if (swapped) {
        memcpy((void *)fresh, (const void *)contents, PAGE_BYTES);
        if (aside != NULL) {
            original = *aside = set_aside(address);
        }
        swapped = SYS(mprotect, fresh, PAGE_BYTES, protection) == 0 && move_page(fresh, address);
    }
    if (!swapped) {
        memory_unmap((void *)fresh, PAGE_BYTES);
        if (original != 0) {
            move_page(original, address);
        }
        SYS(mprotect, address, PAGE_BYTES, protection);
    }
    leaf_unlock();
    maps_changed(address, address + PAGE_BYTES);
    if (has_key) {
        guard_restore(address, address + PAGE_BYTES);
    }
    return swapped;
}

/* Shared memory can be locked, but it would lose the other traits. */
static bool can_be_shared(const struct module *module, struct mirrored_page *entry)
{
    const bool may_have_traits =
        (module != NULL && module->is_advised) || expects_locks || runtime_has(OPTION_ATTACHED);
    const unsigned traits = may_have_traits ? maps_traits(entry->address, entry->address + PAGE_BYTES) : 0;
    entry->is_locked = traits == MAPPING_LOCKED;
    return (module == NULL || !module->has_memory_policy) && (traits == 0 || entry->is_locked);
}

static void restore_lock(const struct mirrored_page *entry)
{
    if (entry->is_locked) {
        SYS(mlock, entry->address, PAGE_BYTES);
    }
}

bool mirror_suits(const struct page *page)
{
    return mirrored_count < MOST_PAGES && page->protection == READ_WRITE && page->pins != 0 &&
           (page->flags & (PAGE_GUARDED | PAGE_SHARED | PAGE_KEEPS_MAPPING)) == PAGE_GUARDED;
}

static bool is_brought_back(uintptr_t address)
{
    leaf_lock();
    const bool is_back = moves_bring_back(address, address + PAGE_BYTES);
    leaf_unlock();
    return is_back;
}

void mirror_create(struct page *page, uintptr_t address, const struct module *module)
{
    ASSERT(runtime_lock_is_held() && !runtime_is_threaded());
    const unsigned number = page->mirror == 0 && mirror_suits(page) ? mirror_for(module, address) : 0;
    if (number == 0 || !is_brought_back(address)) {
        return;
    }
    struct mirrored_page entry = {.address = address};
    if (!can_be_shared(module, &entry)) {
        page->flags |= PAGE_KEEPS_MAPPING;
        return;
    }
    const uintptr_t second = address + (uintptr_t)mirrors[number].distance;
    if (sys_failed(sys_mmap(second, PAGE_BYTES, READ_WRITE, MAP_SHARED | MAP_ANONYMOUS | MAP_FIXED, -1)) ||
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
    page->mirror = (uint8_t)number;
    mirrored[mirrored_count] = entry;
    mirrored_count++;
    page_epoch++;
}

bool mirror_exists(void)
{
    return mirrored_count != 0;
}

/* For when mremap fails, as it does near the limit on mappings. The page is empty for a moment. */
static bool rebuild_in_place(uintptr_t address, uintptr_t contents)
{
    guard_lift(address, address + PAGE_BYTES);
    const bool mapped =
        !sys_failed(sys_mmap(address, PAGE_BYTES, READ_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1));
    if (mapped) {
        memcpy((void *)address, (const void *)contents, PAGE_BYTES);
    }
    maps_changed(address, address + PAGE_BYTES);
    guard_restore(address, address + PAGE_BYTES);
    return mapped;
}

/* Gives the page a private mapping again, and takes its entry out of the list. */
static void make_private(struct mirrored_page *entry, uintptr_t contents)
{
    const uintptr_t address = entry->address;
    struct page *page = page_find(address);
    const uintptr_t second = mirror_address(page, address);
    shortcut_hooks.leaving(address);
    leaf_lock();
    shortcuts_revoke(address, address + PAGE_BYTES);
    leaf_unlock();
    page->mirror = 0;
    page_epoch++;
    const bool has_original = entry->original != 0 && SYS(mprotect, entry->original, PAGE_BYTES, READ_WRITE) == 0;
    void *fresh = has_original ? (void *)entry->original : memory_map(PAGE_BYTES);
    if ((fresh == NULL || !swap_in(address, (uintptr_t)fresh, contents, NULL)) &&
        !rebuild_in_place(address, contents)) {
        report(GAP_NOT_ARMED, "Ichnaea ran out of memory or mappings, and left a page of data shared between a process "
                              "and its children; raise vm.max_map_count.");
    }
    restore_lock(entry);
    /* A stale copy would end up in core dumps, and count as locked memory. */
    sys_mmap(second, PAGE_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1);
    *entry = mirrored[--mirrored_count];
}

void mirror_undo(uintptr_t start, uintptr_t end)
{
    ASSERT(runtime_lock_is_held());
    for (unsigned i = mirrored_count; i-- > 0;) {
        const uintptr_t address = mirrored[i].address;
        if (address < end && address + PAGE_BYTES > start) {
            make_private(&mirrored[i], mirror_address(page_find(address), address));
        }
    }
}

void mirror_undo_offered(void)
{
    for (unsigned number = 1; number < MIRRORS; number++) {
        if (mirrors[number].module == NULL && mirrors[number].start != 0) {
            mirror_undo(mirrors[number].start, mirrors[number].start + GUARD_OFFERED_BYTES);
        }
    }
}

void mirror_expect_locks(bool locks)
{
    expects_locks = locks;
    for (unsigned i = 0; !locks && i < mirrored_count; i++) {
        mirrored[i].is_locked = false;
    }
}

void mirror_before_fork(void)
{
    if (mirrored_count == 0) {
        return;
    }
    const int64_t copy =
        sys_mmap(0, mirrored_count * PAGE_BYTES, READ_WRITE, MAP_SHARED | MAP_ANONYMOUS | MAP_POPULATE, -1);
    if (sys_failed(copy)) {
        mirror_undo(0, USER_ADDRESS_END);
        return;
    }
    child_copy = (uintptr_t)copy;
    for (unsigned i = 0; i < mirrored_count; i++) {
        const uintptr_t address = mirrored[i].address;
        safe_copy((char *)child_copy + i * PAGE_BYTES, (const void *)mirror_address(page_find(address), address),
                  PAGE_BYTES);
    }
}

/* Guards a mapping that is about to take the page's place, so that the page's own state need not change. */
static bool guard_like(uintptr_t mapping, const struct page *page)
{
    if (guard_key_bits == 0) {
        return SYS(mprotect, mapping, PAGE_BYTES, mprotect_present_protection(page)) == 0;
    }
    return (page->flags & PAGE_GUARDED) == 0 || pkey_tag(mapping, PAGE_BYTES, READ_WRITE) == 0;
}

/* In the child of a fork, whose memory is never locked. */
static void move_copy_in(struct mirrored_page *entry, uintptr_t copy)
{
    const uintptr_t address = entry->address;
    const uintptr_t second = mirror_address(page_find(address), address);
    entry->is_locked = false;
    const bool has_second = map_again(copy, second);
    if (!has_second || !guard_like(copy, page_find(address)) || !move_page(copy, address)) {
        make_private(entry, has_second ? second : copy);
        memory_unmap((void *)copy, PAGE_BYTES);
    }
}

void mirror_after_fork(bool in_child)
{
    if (!in_child && mirrored_count != 0) {
        memory_unmap((void *)child_copy, mirrored_count * PAGE_BYTES);
    }
    for (unsigned i = mirrored_count; in_child && i-- > 0;) {
        move_copy_in(&mirrored[i], child_copy + i * PAGE_BYTES);
    }
}
