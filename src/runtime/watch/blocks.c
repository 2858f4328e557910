#include "runtime/watch/blocks.h"

#include "runtime/base/lock.h"
#include "runtime/base/runtime.h"
#include "runtime/guard/program_memory.h"
#include "runtime/guard/views.h"
#include "runtime/objects/registry.h"
#include "runtime/unwind/stacks.h"
#include "runtime/watch/addresses.h"
#include "runtime/watch/alloc_sites.h"
#include "runtime/watch/allocator.h"
#include "runtime/watch/arena.h"
#include "runtime/watch/block_objects.h"
#include "runtime/watch/caller.h"
#include "runtime/watch/freed_blocks.h"
#include "runtime/watch/glibc_chunks.h"
#include "runtime/watch/pointers.h"
#include "runtime/watch/pools.h"
#include "runtime/watch/quarantine.h"

#include <string.h>

struct call {
    enum heap_request request;
    uintptr_t block;
    size_t size;
    size_t alignment;
    uintptr_t other;
    size_t room;
};

static uint32_t callers_stack(struct thread *thread)
{
    return stack_capture(thread, thread->regs.rip)->id;
}

/* False if it was free already. */
static bool free_moved(struct thread *thread, uintptr_t block, struct buffer *ended)
{
    const struct arena_block moved = arena_mark_freed(block);
    if (moved.size == 0) {
        if (!runtime_has(OPTION_MISUSE)) {
            report(NOTICE_BEHAVIOUR, "A watched block was freed twice; `ichnaea log --kind unwatch` has both frees.");
        }
        block_objects_end(thread, &(struct old_block){.address = block, .end = END_IN_ARENA, .ended = ended});
        return false;
    }
    block_objects_end(
        thread, &(struct old_block){
                    .address = block, .size = moved.size, .room = moved.room, .end = END_IN_ARENA, .ended = ended});
    quarantine_add(thread, block, moved.room);
    return true;
}

static void watch_moved(struct thread *thread, const struct call *call, struct block_choice choice, uintptr_t block,
                        size_t used_room)
{
    struct object wanted = {0};
    uint64_t position = 0;
    bool more = alloc_sites_next_object(choice, block, call->size, &position, &wanted);
    uint32_t freed = used_room != 0 ? quarantine_reclaim(thread, block, used_room, &wanted) : 0;
    if (call->request == HEAP_ALLOCATED_ZEROED) {
        arena_zero(block, call->size);
    } else if (call->request != HEAP_ALLOCATED) {
        program_copy(block, call->block, call->size);
    }
    const uint32_t stack = callers_stack(thread);
    for (; more; more = alloc_sites_next_object(choice, block, call->size, &position, &wanted), freed = 0) {
        if (freed != 0) {
            registry_revive(thread, freed, stack, wanted.traits);
        }
        const uint32_t object = freed != 0 ? freed : registry_watch_or_report(thread, &wanted, stack);
        if (wanted.address == block && wanted.size >= call->size) {
            arena_set_object(block, object);
        }
    }
}

/* Gives the address that the program is to have. */
static uintptr_t adopt(struct thread *thread, const struct call *call, struct block_choice choice)
{
    const bool is_wanted = block_is_chosen(choice) && allocator_wants_block(call->size) && !runtime.ended;
    const size_t room = call->room != 0 && allocator.is_glibc ? glibc_block_room(call->block, call->size) : call->room;
    size_t used_room = 0;
    const uintptr_t moved =
        is_wanted && allocator.can_move ? arena_take(max_u64(call->size, 1), call->alignment, &used_room) : 0;
    if (is_wanted && moved == 0 && allocator_wants_size(call->size)) {
        const struct new_block block = {.address = call->block,
                                        .size = call->size,
                                        .room = room,
                                        .stack = callers_stack(thread),
                                        .is_glibcs = allocator.is_glibc};
        block_objects_watch(thread, &block, choice);
    } else if (room != 0) {
        freed_blocks_reclaim(thread, call->block, room, NULL);
    }
    if (moved == 0) {
        return call->block;
    }
    watch_moved(thread, call, choice, moved, used_room);
    return moved;
}

static struct block_choice choose(struct thread *thread, const struct call *call)
{
    const bool may_be_wanted = allocator.has_sites && allocator_wants_block(call->size) && !runtime.ended &&
                               addresses_admit_block(call->block, call->size) &&
                               (likely(thread->heap.pool_depth == 0) || !pools_are_refilling(thread));
    return may_be_wanted ? alloc_sites_choose(thread, thread->regs.rip, call->size) : (struct block_choice){0};
}

static struct old_block being_resized(struct thread *thread, uintptr_t block, size_t size)
{
    return (struct old_block){.address = block, .size = size, .ended = &thread->heap.resized};
}

static uintptr_t finish_resizing(struct thread *thread, const struct call *call, struct block_choice choice)
{
    const struct old_block old = being_resized(thread, call->other, 0);
    block_objects_inherit(&old, &choice);
    const uintptr_t block = adopt(thread, call, choice);
    if (block == call->other) {
        pointers_refresh(thread, callers_stack(thread));
    }
    return block;
}

static uintptr_t replace_moved(struct thread *thread, const struct call *call, struct block_choice choice)
{
    program_copy(call->block, call->other, min_u64(call->size, arena_find(call->other).room));
    thread->heap.resized.size = 0;
    free_moved(thread, call->other, &thread->heap.resized);
    return finish_resizing(thread, call, choice);
}

static uintptr_t serve_locked(struct thread *thread, const struct call *call, struct block_choice choice)
{
    const struct old_block resized = being_resized(thread, call->block, call->size);
    switch (call->request) {
    case HEAP_REPLACING:
        return replace_moved(thread, call, choice);
    case HEAP_FREEING:
        if (arena_has_block(call->block)) {
            return free_moved(thread, call->block, NULL);
        }
        block_objects_end(thread, &(struct old_block){.address = call->block, .size = call->size});
        return true;
    case HEAP_RESIZING:
        block_objects_end(thread, &resized);
        return true;
    case HEAP_SIZING:
        return allocator_block_size(call->block, 0);
    case HEAP_MEASURED:
        block_objects_grant(thread, call->block, call->size);
        return true;
    case HEAP_STRETCHED:
        adopt(thread, call, choice);
        block_objects_grant(thread, call->block, call->size);
        return call->block;
    case HEAP_NOT_RESIZED:
        block_objects_restore(thread, &resized);
        return true;
    case HEAP_RESIZED_WITH_OBJECTS:
        return finish_resizing(thread, call, choice);
    default:
        return adopt(thread, call, choice);
    }
}

uintptr_t heap_untraced(enum heap_request request, uintptr_t block, size_t size, size_t alignment, uintptr_t other)
{
    (void)alignment;
    if (request == HEAP_REPLACING) {
        memcpy((void *)block, (const void *)other, min_u64(size, arena_find(other).size));
    }
    return request != HEAP_SIZING ? block : 0;
}

PROGRAM_CODE static void plain_return(void)
{
}

/* Without a `ret` for the call, the processor would mispredict every return from here to the top of the stack. On a
 * guarded stack that instruction would fault. */
static void return_to_wrapper(struct thread *thread)
{
    if (unlikely(page_has(thread->regs.gpr[RSP], PAGE_GUARDED))) {
        return_to_caller(thread);
    } else {
        guard_end_lazily(thread);
        thread_continue_at(thread, (uintptr_t)plain_return);
    }
}

void heap_run(struct thread *thread, struct site *site)
{
    (void)site;
    uint64_t *gpr = thread->regs.gpr;
    const struct call call = {(enum heap_request)(uint32_t)gpr[RDI], gpr[RSI], gpr[RDX], gpr[RCX], gpr[R8], gpr[R9]};
    guard_enter_lazily(thread);
    const struct block_choice choice = call.request < HEAP_FREEING ? choose(thread, &call) : (struct block_choice){0};
    if (call.request <= HEAP_RESIZED && !block_is_chosen(choice) && call.room == 0) {
        gpr[RAX] = call.block;
    } else {
        guard_hold_open(thread);
        runtime_lock();
        gpr[RAX] = serve_locked(thread, &call, choice);
        runtime_unlock();
    }
    return_to_wrapper(thread);
}
