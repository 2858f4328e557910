/*
 * What the program calls in place of its allocator. This is program code: it runs on the program's stack, with the
 * guard closed, and may be interrupted anywhere.
 *
 * The real function always runs first, so that errors, errno and exceptions are the allocator's own. If the block is
 * then moved to the arena, the real one is given back.
 */
#include "runtime/base/runtime.h"
#include "runtime/code/diversions.h"
#include "runtime/guard/pages.h"
#include "runtime/objects/index.h"
#include "runtime/objects/registry.h"
#include "runtime/watch/allocator.h"
#include "runtime/watch/arena.h"
#include "runtime/watch/blocks.h"
#include "runtime/watch/glibc_chunks.h"
#include "runtime/watch/libc_malloc.h"
#include "runtime/watch/musl_slots.h"
#include "runtime/watch/pool_blocks.h"
#include "runtime/watch/sizes.h"

#define WRAPPER static inline __attribute__((always_inline)) uintptr_t

/* jemalloc's flags. */
#define FLAGS_ALIGNMENT_SHIFT 0x3fU
#define FLAGS_ZERO 0x40U

struct arguments {
    enum heap_function function;
    uintptr_t first;
    uintptr_t second;
    uintptr_t third;
    uintptr_t fourth;
};

WRAPPER call_real(struct arguments call)
{
    return CALL_UNDIVERTED(allocator.real[call.function](call.first, call.second, call.third, call.fourth));
}

PROGRAM_CODE static uintptr_t real(enum heap_function function, uintptr_t argument)
{
    return CALL_UNDIVERTED(allocator.real[function](argument, 0, 0, 0));
}

WRAPPER note(uintptr_t block, size_t size)
{
    if (allocator.wrapping == WRAP_ALL) {
        sizes_note(block, size);
    }
    pool_blocks_forget(block);
    return block;
}

/* The index is not asked from a guarded stack: its code cannot be patched, so each of its pushes would trap. */
WRAPPER may_hold_objects(uintptr_t block, size_t size)
{
    const bool crosses_pages = block % PAGE_BYTES + size > PAGE_BYTES;
    return unlikely(size > PAGE_BYTES || page_is_pinned(block) ||
                    (crosses_pages && page_is_pinned(block + size - 1))) &&
           (page_has((uintptr_t)__builtin_frame_address(0), PAGE_GUARDED) || index_may_overlap(block, size));
}

WRAPPER has_margin_in_place(void)
{
    return runtime_has(OPTION_MISUSE) && !allocator.can_move;
}

/* The `room` of heap_enter. The program may use all that malloc_usable_size grants. */
PROGRAM_CODE static size_t kept_room(uintptr_t block, size_t size)
{
    size_t room = max_u64(size, 1);
    if (allocator.is_glibc) {
        room += GLIBC_MOST_SLACK;
    } else if (allocator.is_musl) {
        room += allocator.real[HEAP_FREE] != NULL ? MUSL_HEADER_BYTES : 0;
    } else if (allocator.can_measure) {
        room = max_u64(room, real(HEAP_USABLE_SIZE, block));
    }
    return has_margin_in_place() || may_hold_objects(block, room) ? room : 0;
}

PROGRAM_CODE static uintptr_t offer(enum heap_request request, uintptr_t block, size_t size, size_t alignment,
                                    uintptr_t other)
{
    const size_t room = registry_kept.count != 0 || has_margin_in_place() ? kept_room(block, size) : 0;
    const bool may_matter = request > HEAP_RESIZED || room != 0 || allocator_wants_block(size);
    const uintptr_t chosen = may_matter ? heap_enter(request, block, size, alignment, other, room) : block;
    if (chosen != block) {
        sizes_take(block);
        /* A static musl that never frees has a simpler malloc, and no free. */
        if (allocator.real[HEAP_FREE] != NULL) {
            real(HEAP_FREE, block);
        }
    }
    return chosen;
}

WRAPPER allocated(enum heap_request request, uintptr_t block, size_t size, size_t alignment)
{
    if (unlikely(block == 0) || arena_has_block(block)) {
        return block;
    }
    note(block, size);
    const bool may_matter = unlikely(allocator.has_sites) && (allocator_wants_block(size) || registry_kept.count != 0);
    return may_matter ? offer(request, block, size, alignment, 0) : block;
}

WRAPPER by_size(struct arguments call)
{
    return allocated(HEAP_ALLOCATED, call_real(call), call.first, 0);
}

WRAPPER by_count(struct arguments call)
{
    return allocated(HEAP_ALLOCATED_ZEROED, call_real(call), call.first * call.second, 0);
}

WRAPPER alignment_first(struct arguments call)
{
    return allocated(HEAP_ALLOCATED, call_real(call), call.second, call.first);
}

WRAPPER alignment_second(struct arguments call)
{
    return allocated(HEAP_ALLOCATED, call_real(call), call.first, call.second);
}

WRAPPER page_aligned(struct arguments call)
{
    return allocated(HEAP_ALLOCATED, call_real(call), call.first, PAGE_BYTES);
}

WRAPPER whole_pages(struct arguments call)
{
    return allocated(HEAP_ALLOCATED, call_real(call), page_ceil(call.first), PAGE_BYTES);
}

static size_t alignment_in(uintptr_t flags)
{
    return (size_t)1 << (flags & FLAGS_ALIGNMENT_SHIFT);
}

WRAPPER by_flags(struct arguments call)
{
    const enum heap_request request = (call.second & FLAGS_ZERO) != 0 ? HEAP_ALLOCATED_ZEROED : HEAP_ALLOCATED;
    return allocated(request, call_real(call), call.first, alignment_in(call.second));
}

WRAPPER through_pointer(struct arguments call)
{
    /* The program's pointer may be followed, and must not be seen to hold a block that is then moved. */
    uintptr_t *result = (uintptr_t *)call.first;
    uintptr_t block = 0;
    call.first = (uintptr_t)&block;
    const uintptr_t error = call_real(call);
    if ((int)error == 0) {
        *result = allocated(HEAP_ALLOCATED, block, call.third, call.second);
    }
    return error;
}

/* Forgets the block, and gives its size, which is never 0. */
WRAPPER take_size(uintptr_t block)
{
    if (allocator.wrapping == WRAP_FREES) {
        return max_u64(glibc_usable_size(block), 1);
    }
    const size_t size = sizes_take(block);
    if (likely(size != 0)) {
        return size;
    }
    const bool can_ask = allocator.came_late && allocator.real[HEAP_USABLE_SIZE] != NULL;
    if (allocator.came_late && !can_ask) {
        return max_u64(heap_enter(HEAP_SIZING, block, 0, 0, 0, 0), 1);
    }
    return can_ask ? max_u64(real(HEAP_USABLE_SIZE, block), 1) : 1;
}

PROGRAM_CODE static void free_moved(uintptr_t block)
{
    if (heap_enter(HEAP_FREEING, block, 0, 0, 0, 0) == 0) {
        /* A double free. Free a real block twice, so that the allocator reacts as it would untraced. */
        const uintptr_t stand_in = real(HEAP_MALLOC, arena_last_size(block));
        real(HEAP_FREE, stand_in);
        real(HEAP_FREE, stand_in);
    }
}

WRAPPER freeing(struct arguments call)
{
    if (arena_has_block(call.first)) {
        free_moved(call.first);
        return 0;
    }
    if (likely(call.first != 0)) {
        const size_t size = take_size(call.first);
        if (unlikely(may_hold_objects(call.first, size))) {
            heap_enter(HEAP_FREEING, call.first, size, 0, 0, 0);
        }
    }
    /* This frame must stay on the stack, where it shows that what follows is the allocator's bookkeeping. */
    const uintptr_t result = call_real(call);
    __asm__ volatile("");
    return result;
}

PROGRAM_CODE static uintptr_t resize_moved(struct arguments call, size_t alignment)
{
    const size_t size = call.second;
    if (size == 0 && !allocator.is_musl) {
        free_moved(call.first);
        return 0;
    }
    const uintptr_t block =
        call.function == HEAP_RALLOCX ? allocator.real[HEAP_MALLOCX](size, call.third, 0, 0) : real(HEAP_MALLOC, size);
    return block != 0 ? offer(HEAP_REPLACING, note(block, size), size, alignment, call.first) : 0;
}

WRAPPER resizing(struct arguments call)
{
    const uintptr_t old = call.first;
    const size_t size = call.second;
    const size_t alignment = call.function == HEAP_RALLOCX ? alignment_in(call.third) : 0;
    if (arena_has_block(old)) {
        return resize_moved(call, alignment);
    }
    if (old == 0) {
        return allocated(HEAP_ALLOCATED, call_real(call), size, alignment);
    }
    const size_t old_size = take_size(old);
    const bool has_objects = may_hold_objects(old, old_size);
    if (has_objects) {
        heap_enter(HEAP_RESIZING, old, old_size, 0, 0, 0);
    }
    const uintptr_t block = call_real(call);
    if (block == 0 && size != 0) {
        note(old, old_size);
        if (has_objects) {
            heap_enter(HEAP_NOT_RESIZED, old, old_size, 0, 0, 0);
        }
    }
    if (block != 0 && has_objects && !arena_has_block(block)) {
        return offer(HEAP_RESIZED_WITH_OBJECTS, note(block, size), size, alignment, old);
    }
    return allocated(HEAP_RESIZED, block, size, alignment);
}

/* A moved block reports its watched size as its usable size, so that the program uses no unwatched bytes. */
WRAPPER measuring(struct arguments call)
{
    const size_t size = arena_has_block(call.first) ? arena_find(call.first).size : call_real(call);
    /* The arena rounds up only a size of 0. */
    if (arena_has_block(call.first) ? size == 1 : size != 0 && runtime_has(OPTION_MISUSE)) {
        heap_enter(HEAP_MEASURED, call.first, size, 0, 0, 0);
    }
    return size;
}

WRAPPER stretching(struct arguments call)
{
    if (arena_has_block(call.first)) {
        return arena_find(call.first).size;
    }
    const size_t size = call_real(call);
    sizes_note(call.first, size);
    offer(HEAP_STRETCHED, call.first, size, 0, 0);
    return size;
}

/* A diversion also catches the calls that the allocator makes of itself, as calloc does of malloc. */
WRAPPER is_inner_call(void)
{
    const uintptr_t caller = allocator.is_diverted ? (uintptr_t)__builtin_return_address(0) : 0;
    return caller != 0 && (range_holds(allocator.wrappers_code, caller) || libc_malloc_holds(caller));
}

#define FUNCTION(constant, symbol, wrapper)                                                                            \
    PROGRAM_CODE static uintptr_t wrap_##constant(uintptr_t first, uintptr_t second, uintptr_t third,                  \
                                                  uintptr_t fourth)                                                    \
    {                                                                                                                  \
        const struct arguments call = {HEAP_##constant, first, second, third, fourth};                                 \
        return likely(allocator.wrapping != WRAP_NOTHING && !is_inner_call()) ? wrapper(call) : call_real(call);       \
    }
#include "runtime/watch/heap_functions.def"
#undef FUNCTION

allocator_function *const allocator_wrappers[HEAP_FUNCTIONS] = {
#define FUNCTION(constant, symbol, wrapper) wrap_##constant,
#include "runtime/watch/heap_functions.def"
#undef FUNCTION
};
