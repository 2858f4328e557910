#include "runtime/heap/allocator.h"

#include "runtime/core/runtime.h"
#include "runtime/heap/arena.h"
#include "runtime/heap/glibc_chunks.h"
#include "runtime/heap/own_malloc.h"
#include "runtime/heap/pools.h"
#include "runtime/heap/sizes.h"
#include "runtime/linkage/rebind.h"
#include "runtime/linkage/symbols.h"

const char *const allocator_symbols[HEAP_FUNCTIONS] = {
#define FUNCTION(constant, symbol, wrapper) symbol,
#include "runtime/heap/functions.def"
#undef FUNCTION
};

struct allocator allocator;

static struct rebinding rebindings[HEAP_FUNCTIONS];

static bool has_cause(void)
{
    bool annotated = false;
    for (const struct module *module = modules_first(); module != NULL; module = module->next) {
        annotated |= module->is_annotated && !module->is_ours;
    }
    return annotated || runtime_has(OPTION_ALLOC | OPTION_POINTERS);
}

static void find_functions(const struct module *home)
{
    for (unsigned i = 0; i < HEAP_FUNCTIONS; i++) {
        const struct module *definer =
            i <= HEAP_USABLE_SIZE ? symbol_definer(modules_first()->next, allocator_symbols[i]) : home;
        const uintptr_t real = definer != NULL ? symbol_in(definer, allocator_symbols[i]) : 0;
        rebindings[i] = (struct rebinding){.definer = definer, .from = real, .to = (uintptr_t)allocator_wrappers[i]};
        allocator.real[i] = (allocator_function *)real;
    }
}

void allocator_start(const struct thread *thread)
{
    const struct module *program = modules_first();
    if (allocator.is_wrapped || program == NULL || !has_cause()) {
        return;
    }
    /* The program calls its own functions directly, but they may pass the work on to a library's. */
    const struct module *home = symbol_definer(program->next, "malloc");
    if (home == NULL || !sizes_start()) {
        remark(REMARK_NOT_ARMED, "Heap blocks were not followed, for want of memory or of a library with malloc.");
        return;
    }
    const bool is_programs_own = symbol_in(program, "malloc") != 0 || symbol_in(program, "free") != 0;
    allocator.is_glibc = symbol_in(home, "gnu_get_libc_version") != 0;
    allocator.came_late = thread->site != SITE_INDEX_STARTING || runtime_has(OPTION_ATTACHED);
    allocator.smallest = max_u64(runtime.trace->config.alloc_min, 1);
    allocator.largest = runtime_has(OPTION_ALLOC) ? runtime.trace->config.alloc_max : 0;
    find_functions(home);
    allocator.is_wrapped = true;

    const bool is_whole = rebind(rebindings, HEAP_FUNCTIONS);
    if (!is_whole) {
        remark(REMARK_NOT_ARMED, "Some calls of malloc and free could not be intercepted, since the kernel would not "
                                 "let a module's tables be written.");
    }
    /* This costs each call an entry to the runtime, which annotations alone do not justify. */
    if (is_programs_own && runtime_has(OPTION_ALLOC | OPTION_POINTERS)) {
        own_malloc_start(program);
    }
    const bool is_known = allocator.is_glibc || allocator.real[HEAP_MALLOCX] != NULL;
    allocator.can_move = is_whole && is_known && !is_programs_own && !allocator.came_late &&
                         rebindings[HEAP_FREE].definer == home && !runtime_has(OPTION_IN_PLACE);
}

void allocator_add_site(void)
{
    if (!allocator.has_sites && !allocator.can_move && !runtime_has(OPTION_IN_PLACE)) {
        remark(REMARK_BEHAVIOUR, "Blocks were watched in place, so no access after a free was seen: they are moved "
                                 "only in a program that starts under record and uses glibc's malloc or jemalloc.");
    }
    allocator.has_sites = true;
}

void allocator_stop(void)
{
    allocator.has_sites = false;
    pools_clear();
    /* Blocks in the arena need the wrappers for good. */
    if (!allocator.is_wrapped || allocator.can_move) {
        return;
    }
    for (unsigned i = 0; i < HEAP_FUNCTIONS; i++) {
        const struct rebinding done = rebindings[i];
        rebindings[i] = (struct rebinding){done.definer, done.from != 0 ? done.to : 0, done.from};
    }
    rebind(rebindings, HEAP_FUNCTIONS);
    allocator.is_wrapped = false;
    sizes_clear();
}

size_t allocator_block_size(uintptr_t address, size_t at_least)
{
    const size_t pooled = pools_block_size(address);
    if (pooled != 0) {
        return pooled;
    }
    const struct arena_block moved = arena_find(address);
    if (moved.room != 0) {
        return moved.size;
    }
    const size_t noted = allocator.is_wrapped ? sizes_find(address) : 0;
    if (noted != 0 || !allocator.came_late || !allocator.is_glibc || module_at(address) != NULL) {
        return noted;
    }
    const size_t guess = glibc_block_size(address);
    return guess >= at_least ? guess : 0;
}
