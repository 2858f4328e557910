#include "runtime/watch/allocator.h"

#include "runtime/base/runtime.h"
#include "runtime/code/diversions.h"
#include "runtime/guard/heap_map.h"
#include "runtime/modules/libc.h"
#include "runtime/modules/notes.h"
#include "runtime/modules/rebind.h"
#include "runtime/modules/symbols.h"
#include "runtime/watch/alloc_sites.h"
#include "runtime/watch/allocator_points.h"
#include "runtime/watch/arena.h"
#include "runtime/watch/freed_accesses.h"
#include "runtime/watch/freed_blocks.h"
#include "runtime/watch/glibc_chunks.h"
#include "runtime/watch/musl_slots.h"
#include "runtime/watch/overruns.h"
#include "runtime/watch/pool_blocks.h"
#include "runtime/watch/pools.h"
#include "runtime/watch/sizes.h"

const char *const allocator_symbols[HEAP_FUNCTIONS] = {
#define FUNCTION(constant, symbol, wrapper) symbol,
#include "runtime/watch/heap_functions.def"
#undef FUNCTION
};

struct allocator allocator;

static const struct module *definers[HEAP_FUNCTIONS];
static const char *why_hidden; /* the program's malloc, or NULL if it is not */

static bool takes_blocks(void)
{
    return runtime_has(OPTION_ALLOC | OPTION_MISUSE);
}

static enum wrapping wrapping_needed(void)
{
    enum wrapping needed = takes_blocks() || runtime_has(OPTION_POINTERS) ? WRAP_ALL : WRAP_NOTHING;
    for (const struct module *module = modules_first(); module != NULL && needed != WRAP_ALL; module = module->next) {
        if (module->is_annotated) {
            needed = notes_mark_pointers(module) ? WRAP_ALL : WRAP_FREES;
        }
    }
    return needed;
}

static bool has_sanitizer(void)
{
    return symbol_definer(modules_first(), "__sanitizer_get_allocated_size") != NULL;
}

/* musl's functions call one another through names that others can replace, and it is known before they are bound. */
static bool must_divert(const struct module *libc)
{
    return libc != NULL && (libc->is_program || libc->libc == LIBC_MUSL);
}

/* The program calls its own functions directly, but they may pass the work on to a library's. */
static const struct module *find_bound_functions(void)
{
    const struct module *libraries = modules_first()->next;
    const struct module *home = symbol_definer(libraries, "malloc");
    for (unsigned i = 0; home != NULL && i < HEAP_FUNCTIONS; i++) {
        definers[i] = i <= HEAP_USABLE_SIZE ? symbol_definer(libraries, allocator_symbols[i]) : home;
        allocator.real[i] =
            (allocator_function *)(definers[i] != NULL ? symbol_in(definers[i], allocator_symbols[i]) : 0);
    }
    return home;
}

/* A static program has only the functions that it uses. */
static const struct module *find_diverted_functions(const struct module *libc)
{
    const bool has_malloc = range_holds(libc->libc_code, symbol_in(libc, "malloc"));
    for (unsigned i = 0; has_malloc && i < HEAP_MALLOCX; i++) {
        const uintptr_t function = symbol_in(libc, allocator_symbols[i]);
        definers[i] = range_holds(libc->libc_code, function) ? libc : NULL;
        allocator.real[i] = (allocator_function *)(definers[i] != NULL ? function : 0);
    }
    return has_malloc ? libc : NULL;
}

static bool find_functions(void)
{
    const struct module *libc = libc_module();
    allocator.is_diverted = must_divert(libc);
    allocator.wrappers_code = (struct range){runtime_text_start(), runtime_text_end()};
    const struct module *home = allocator.is_diverted ? find_diverted_functions(libc) : find_bound_functions();
    /* A static musl may have no free. */
    const bool is_whole = home != NULL && (definers[HEAP_FREE] == home || home->libc == LIBC_MUSL);
    const enum libc_kind kind = is_whole ? home->libc : LIBC_NONE;
    allocator.is_glibc = kind == LIBC_GLIBC;
    allocator.is_musl = kind == LIBC_MUSL;
    /* A sanitizer grants no slack, and dies if it is asked while it starts. */
    allocator.can_measure = home != NULL && definers[HEAP_USABLE_SIZE] == home && !has_sanitizer();
    freed_accesses_start(home);
    return home != NULL;
}

static bool is_wrapped(enum heap_function function, enum wrapping wrapping)
{
    return wrapping == WRAP_ALL || (wrapping == WRAP_FREES && (allocator_frees(function) || function == HEAP_REALLOC));
}

static bool bind_callers(enum wrapping wrapping)
{
    struct rebinding list[HEAP_FUNCTIONS];
    for (unsigned i = 0; i < HEAP_FUNCTIONS; i++) {
        const uintptr_t real = (uintptr_t)allocator.real[i];
        const uintptr_t wrapper = real != 0 ? (uintptr_t)allocator_wrappers[i] : 0;
        const bool wraps = is_wrapped(i, wrapping);
        list[i] = (struct rebinding){definers[i], wraps ? real : wrapper, wraps ? wrapper : real};
    }
    allocator.wrapping = wrapping;
    return rebind(list, HEAP_FUNCTIONS);
}

/* Returns the worst outcome. */
static enum diversion divert_functions(enum wrapping wrapping)
{
    enum diversion worst = DIVERSION_JUMPS;
    allocator.wrapping = wrapping;
    for (unsigned i = 0; i < HEAP_FUNCTIONS; i++) {
        if (allocator.real[i] != NULL && is_wrapped(i, wrapping)) {
            worst = min_u64(worst, diversion_add((uintptr_t)allocator.real[i], (uintptr_t)allocator_wrappers[i]));
        }
    }
    return worst;
}

static bool has_own_malloc(const struct module *module)
{
    const uintptr_t function = symbol_in(module, "malloc") ?: symbol_in(module, "free");
    return function != 0 && !(module == libc_module() && range_holds(module->libc_code, function));
}

/* A program that has no malloc has no heap blocks, but a stripped one may have one that cannot be found. */
static void note_missing_malloc(const struct module *program)
{
    if (!module_is_static(program)) {
        why_hidden = "no library has malloc";
    } else if (program->description == NULL) {
        why_hidden = "the recorder did not say where this static program has malloc";
    } else if (program->description->is_stripped) {
        why_hidden = "this static program is stripped, so its malloc cannot be found; keep its symbol table, or give "
                     "its debug file with --debug-dir";
    } else if (program->libc == LIBC_GLIBC || symbol_in(program, "free") != 0) {
        why_hidden = "the symbol table of this static program lacks malloc; keep its local symbols too";
    }
    why_hidden = program->is_go ? NULL : why_hidden;
    if (why_hidden == NULL) {
        return;
    }
    freed_blocks_give_up(thread_self());
    if (runtime_has(OPTION_MISUSE) || notes_mark_pointers(program)) {
        allocator_require();
    } else if (program->is_annotated) {
        report(NOTICE_BEHAVIOUR, "In %s, an object in a heap block stays watched after the block is freed: %s.",
               program->path, why_hidden);
    }
}

void allocator_require(void)
{
    if (why_hidden != NULL) {
        report(GAP_NOT_ARMED, "The heap blocks of %s were not followed: %s.", modules_first()->path, why_hidden);
    }
}

/* False if no block may be moved. */
static bool intercept(enum wrapping wrapping)
{
    const enum diversion outcome = allocator.is_diverted    ? divert_functions(wrapping)
                                   : bind_callers(wrapping) ? DIVERSION_JUMPS
                                                            : DIVERSION_FAILED;
    if (outcome == DIVERSION_FAILED) {
        report(GAP_NOT_ARMED,
               "Some calls of malloc and free could not be intercepted, since the kernel would not "
               "let a module's %s be written.",
               allocator.is_diverted ? "code" : "tables");
        freed_blocks_give_up(thread_self());
    }
    return outcome == DIVERSION_JUMPS;
}

static void wrap(const struct thread *thread, enum wrapping needed)
{
    const struct module *program = modules_first();
    const bool is_programs_own = has_own_malloc(program);
    if (allocator.wrapping == WRAP_NOTHING && !find_functions() && !is_programs_own) {
        note_missing_malloc(program);
    }
    if (!sizes_start()) {
        report(GAP_NOT_ARMED, "Heap blocks were not followed, because the process ran out of memory.");
        freed_blocks_give_up(thread_self());
        return;
    }
    /* A sanitizer needs the addresses that the marks would have, and may not have taken them yet. */
    if (heap_map != NULL && has_sanitizer()) {
        heap_map->is_full = true;
    }
    allocator.came_late = thread->site != SITE_INDEX_STARTING || runtime_has(OPTION_ATTACHED);
    const bool is_whole = intercept(allocator.is_glibc ? needed : WRAP_ALL);

    /* Points cost each call an entry to the runtime, which registered objects alone do not justify. */
    if (is_programs_own && needed == WRAP_ALL) {
        allocator_points_arm_own_malloc(program);
    } else if (allocator.came_late && takes_blocks() && !allocator.is_diverted) {
        allocator_points_arm_wrapped();
    }
    const bool is_jemalloc = allocator.real[HEAP_MALLOCX] != NULL && definers[HEAP_FREE] == definers[HEAP_MALLOC];
    allocator.can_move = takes_blocks() && !runtime_has(OPTION_IN_PLACE) && is_whole &&
                         (allocator.is_glibc || allocator.is_musl || is_jemalloc) && !is_programs_own &&
                         !allocator.came_late;
    for (const struct module *module = program->next; module != NULL; module = module->next) {
        allocator_module_added(module);
    }
}

/* A library may replace musl's malloc, and one that a static glibc loads brings a second libc. */
void allocator_module_added(const struct module *module)
{
    if (allocator.is_diverted && allocator.wrapping == WRAP_ALL && !module->is_ours && has_own_malloc(module)) {
        allocator_points_arm_own_malloc(module);
    }
}

void allocator_start(const struct thread *thread)
{
    allocator.smallest = max_u64(runtime.trace->config.alloc_min, !runtime_has(OPTION_MISUSE));
    allocator.largest = takes_blocks() ? runtime.trace->config.alloc_max : 0;
    const enum wrapping needed = wrapping_needed();
    if (needed > allocator.wrapping) {
        wrap(thread, needed);
    }
    allocator.moves_empty_blocks = allocator.can_move && runtime.trace->config.alloc_min == 0;
    if (allocator.wrapping == WRAP_ALL && takes_blocks()) {
        overruns_start();
        alloc_sites_add_rest();
    }
}

void allocator_follow_frees(const struct thread *thread)
{
    if (allocator.wrapping == WRAP_NOTHING) {
        wrap(thread, WRAP_FREES);
    }
}

void allocator_add_site(void)
{
    if (!allocator.has_sites && !allocator.can_move && !runtime_has(OPTION_IN_PLACE) && why_hidden == NULL) {
        report(
            NOTICE_BEHAVIOUR,
            "Blocks were watched in place, so one can be reused as soon as it is freed. Ichnaea moves blocks to its "
            "own heap only if `record` starts the program and it uses glibc's or musl's malloc, or a shared jemalloc.");
    }
    allocator.has_sites = true;
}

void allocator_stop(void)
{
    allocator.has_sites = false;
    why_hidden = NULL;
    alloc_sites_stop();
    pool_blocks_clear();
    freed_blocks_clear();
    /* Blocks in the arena need the wrappers even after a detach. */
    if (allocator.wrapping != WRAP_NOTHING && !allocator.can_move) {
        if (!allocator.is_diverted) {
            bind_callers(WRAP_NOTHING);
        }
        allocator.wrapping = WRAP_NOTHING;
        sizes_clear();
    }
    for (unsigned i = 0; allocator.is_diverted && allocator.can_move && i < HEAP_FUNCTIONS; i++) {
        if (allocator.real[i] != NULL) {
            diversion_keep((uintptr_t)allocator.real[i], (uintptr_t)allocator_wrappers[i]);
        }
    }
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
    const size_t noted = allocator.wrapping == WRAP_ALL ? sizes_find(address) : 0;
    const bool may_be_unnoted = allocator.came_late || allocator.wrapping != WRAP_ALL;
    if (noted == 0 && may_be_unnoted && allocator.is_musl) {
        return musl_block_size(address);
    }
    if (noted != 0 || !may_be_unnoted || !allocator.is_glibc || module_at(address) != NULL) {
        return noted;
    }
    const size_t guess = glibc_block_size(address);
    return guess >= at_least ? guess : 0;
}
