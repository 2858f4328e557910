/*
 * The program's allocator. It is left alone unless there is an --alloc, a pointer to follow, a local or an annotation;
 * then its callers are bound to wrappers (wrappers.c), which note each block's size and enter the runtime (blocks.c)
 * only for a block that may matter.
 */
#ifndef ICHNAEA_RUNTIME_WATCH_ALLOCATOR_H
#define ICHNAEA_RUNTIME_WATCH_ALLOCATOR_H

#include "runtime/base/module.h"
#include "runtime/base/thread.h"
#include "runtime/signal/actions.h"

enum heap_function {
#define FUNCTION(constant, symbol, wrapper) HEAP_##constant,
#include "runtime/watch/heap_functions.def"
#undef FUNCTION
    HEAP_FUNCTIONS
};

/* Every one of them takes and returns words in registers, so one type serves. */
typedef uintptr_t allocator_function(uintptr_t first, uintptr_t second, uintptr_t third, uintptr_t fourth);

enum wrapping {
    WRAP_NOTHING,
    WRAP_FREES, /* enough to end the watch on a registered block, where its header gives its size */
    WRAP_ALL,
};

struct allocator {
    enum wrapping wrapping;
    bool has_sites; /* some module has code of an --alloc */
    bool can_move;  /* all that takes a block is wrapped, so blocks can live in the arena */
    bool moves_empty_blocks;
    bool came_late; /* there are blocks of which no size was noted */
    bool is_glibc;
    bool is_musl;
    bool is_diverted; /* at the functions' entries, as in a static program; else their callers are rebound */
    struct range wrappers_code;
    bool can_measure;  /* malloc_usable_size knows the blocks of malloc */
    uint64_t smallest; /* of the blocks that --alloc takes */
    uint64_t largest;
    allocator_function *real[HEAP_FUNCTIONS];
};

extern struct allocator allocator;
extern const char *const allocator_symbols[HEAP_FUNCTIONS];
extern allocator_function *const allocator_wrappers[HEAP_FUNCTIONS];

static inline bool allocator_wants_size(size_t size)
{
    return size >= allocator.smallest && size <= allocator.largest;
}

/* Without --misuse a block of no bytes has no history, but in the arena a write to it can be seen. */
static inline bool allocator_wants_block(size_t size)
{
    return allocator_wants_size(size) || (size == 0 && allocator.moves_empty_blocks);
}

static inline bool allocator_frees(enum heap_function function)
{
    return function == HEAP_FREE || function == HEAP_FREE_SIZED || function == HEAP_FREE_ALIGNED_SIZED ||
           function == HEAP_DALLOCX || function == HEAP_SDALLOCX || function >= HEAP_DELETE;
}

/* These need the runtime lock and an open guard. */

/* Call for each new module, before allocator_start. */
void allocator_module_added(const struct module *module);

/* Wraps the allocator if there is cause. Call when modules have been announced, before their plans are applied. */
void allocator_start(const struct thread *thread);

/* The same for objects that may turn out to lie in heap blocks, as the locals on a coroutine's stack do. */
void allocator_follow_frees(const struct thread *thread);

/* Call for what is wrong without the heap's blocks. It reports a gap if the program's malloc could not be found. */
void allocator_require(void);

/* Call for each PLAN_ALLOC item of a plan. */
void allocator_add_site(void);

/* Unwraps the allocator when detaching, unless blocks may have moved to the arena. */
void allocator_stop(void);

/* The size of the live block that starts there, or 0. A guess is never less than `at_least`. */
size_t allocator_block_size(uintptr_t address, size_t at_least);

#endif
