#include "runtime/watch/pools.h"

#include "runtime/base/lock.h"
#include "runtime/base/runtime.h"
#include "runtime/calls/returns.h"
#include "runtime/objects/classes.h"
#include "runtime/objects/index.h"
#include "runtime/objects/registry.h"
#include "runtime/unwind/stacks.h"
#include "runtime/watch/allocator.h"
#include "runtime/watch/block_objects.h"
#include "runtime/watch/freed_blocks.h"
#include "runtime/watch/glibc_chunks.h"
#include "runtime/watch/pointers.h"
#include "runtime/watch/pool_lives.h"
#include "runtime/watch/sizes.h"

#include <string.h>

/* One of thread->heap.pool_calls. Its activation has its position. */
struct awaited {
    struct pool_call call;
    struct block_choice choice;
    struct old_block resized;   /* its `ended` is NULL unless it is a watched block */
    struct pool_block old_note; /* of the block that it resizes */
    uint64_t first_serial;
    uint32_t stack;
    uint32_t newest_object;
    bool is_at_site; /* an --alloc or a --type would take its block, if the size were right */
    bool has_inner_block;
    bool has_ended;
};

static struct awaited *awaited_at(const struct thread *thread, size_t position)
{
    return (struct awaited *)thread->heap.pool_calls.bytes + position;
}

/* What the calls that are under way have in hand. */
struct outer_calls {
    bool are_at_site;
    bool allocate_named;
    bool allocate_unnamed;
    bool resize;
};

static struct outer_calls outer_calls(const struct thread *thread)
{
    struct outer_calls outer = {0};
    for (size_t i = 0; i < thread->heap.pool_depth; i++) {
        const struct awaited *awaited = awaited_at(thread, i);
        if (awaited->call.allocates && !awaited->has_ended) {
            outer.are_at_site |= awaited->is_at_site;
            outer.allocate_named |= !awaited->call.is_unnamed;
            outer.allocate_unnamed |= awaited->call.is_unnamed;
            outer.resize |= awaited->resized.ended != NULL;
        }
    }
    return outer;
}

bool pools_are_refilling(const struct thread *thread)
{
    const struct outer_calls outer = outer_calls(thread);
    return outer.are_at_site || outer.allocate_unnamed;
}

size_t pools_block_size(uintptr_t address)
{
    const struct pool_entry *entry = pool_entry_at(address);
    if (entry == NULL) {
        return 0;
    }
    return entry->block.size != 0 ? entry->block.size : entry->malloc_size;
}

const struct class_meta *pools_typed_class(uintptr_t address, const struct class_meta *class)
{
    const struct pool_entry *entry = pool_entry_at(address);
    const uint32_t id = entry != NULL && entry->block.size != 0 ? entry->block.type : 0;
    const struct class_meta *type = id != 0 && class != NULL ? meta_by_id(META_CLASS, id) : NULL;
    if (type == NULL || class->type_key != 0 || class->flags != 0) {
        return class;
    }
    return class_intern(class->origin, type->module, class->strings, type->strings + strlen(type->strings) + 1);
}

/* A malloc that is also marked has a note for its type. */
static struct pool_block *note(const struct pool_call *call, const struct pool_block *block, size_t size)
{
    if (call->kind == POOL_LIBRARY_MALLOC) {
        pool_blocks_forget(block->address);
        sizes_note(block->address, size);
    } else if (call->kind == POOL_OWN_MALLOC) {
        pool_blocks_add_mallocs(block->address, size);
    }
    return block->size != 0 && (call->kind == POOL_OF_PROGRAM || block->type != 0) ? pool_blocks_add(block) : NULL;
}

static void hand_out(struct thread *thread, const struct awaited *awaited, uintptr_t address)
{
    const struct pool_call *call = &awaited->call;
    const struct pool_block block = {.address = address,
                                     .pool = call->pool,
                                     .allocator = call->allocator,
                                     .type = call->type,
                                     .size = (uint32_t)min_u64(call->size, OBJECT_MAX_SIZE)};
    const bool is_glibcs = call->kind == POOL_LIBRARY_MALLOC && allocator.is_glibc;
    /* A function may only pass on malloc's block, which realloc can then be given. */
    const bool is_mallocs =
        call->kind != POOL_OF_PROGRAM || (allocator.wrapping == WRAP_ALL && sizes_find(address) == call->size);
    const struct new_block wanted = {.address = address,
                                     .size = call->size,
                                     .room = is_glibcs ? glibc_block_room(address, call->size) : call->size,
                                     .stack = awaited->stack,
                                     .is_pooled = !is_mallocs && !outer_calls(thread).allocate_named,
                                     .is_glibcs = is_mallocs && call->kind != POOL_OWN_MALLOC && allocator.is_glibc};
    pool_lives_overwrite(thread, &block, awaited->newest_object, awaited->stack);
    struct pool_block *noted = note(call, &block, call->size);
    const uint32_t first = block_objects_watch(thread, &wanted, awaited->choice);
    if (noted != NULL) {
        noted->watched = handle_of(first);
    }
    if (call->result_pointer != 0 || address == call->old_block) {
        pointers_refresh(thread, awaited->stack);
    }
}

static void undo_resizing(struct thread *thread, const struct awaited *awaited)
{
    struct pool_block *noted = note(&awaited->call, &awaited->old_note, awaited->resized.size);
    const uint32_t first = awaited->resized.ended != NULL ? block_objects_restore(thread, &awaited->resized) : 0;
    if (noted != NULL) {
        noted->watched = handle_of(first);
    }
}

static void reset(struct thread *thread, const struct awaited *awaited)
{
    static bool has_told;
    const uint64_t pool = awaited->call.pool;
    if (!has_told && pool > POOL_ALL && !awaited->call.is_unnamed && !pool_has_blocks(pool) &&
        pool_has_blocks(POOL_UNKNOWN)) {
        has_told = true;
        report(NOTICE_BEHAVIOUR,
               "A pool was reset, but some blocks belong to no known pool, so they stayed watched until their bytes "
               "were reused; add pool=ARG to --allocator, or pool=all to --deallocator.");
    }
    pool_lives_reset(thread, pool, awaited->first_serial, awaited->stack);
}

/* 0 if the call failed. */
static uintptr_t returned_block(const struct thread *thread, const struct pool_call *call)
{
    uint64_t block = thread->regs.gpr[RAX];
    if (call->result_pointer != 0 && ((uint32_t)block != 0 || !program_load(call->result_pointer, &block))) {
        return 0;
    }
    return block >= PAGE_BYTES && block < USER_ADDRESS_END ? block : 0;
}

static void finish(struct thread *thread, const struct awaited *awaited, enum ending ending)
{
    const struct pool_call *call = &awaited->call;
    const uintptr_t block = call->allocates && ending == ENDING_RETURNED ? returned_block(thread, call) : 0;
    if (block != 0 && thread->heap.pool_depth != 0) {
        awaited_at(thread, thread->heap.pool_depth - 1)->has_inner_block |= call->kind == POOL_OF_PROGRAM;
    }
    /* An unnamed function that only passes on another's block must not end it. */
    const bool passes_on = call->is_unnamed && awaited->has_inner_block && !block_is_chosen(awaited->choice);
    const bool hands_out = block != 0 && call->size != 0 && !passes_on;
    const bool fails = call->allocates && block == 0 && call->old_block != 0 && call->size != 0;
    const bool resets = call->resets && ending == ENDING_RETURNED;
    if (!hands_out && !fails && !resets) {
        return;
    }
    runtime_lock();
    if (hands_out) {
        hand_out(thread, awaited, block);
    } else if (fails) {
        undo_resizing(thread, awaited);
    } else {
        reset(thread, awaited);
    }
    runtime_unlock();
}

/* NULL if the activation is from before the thread was last armed. */
static struct awaited *awaited_by(const struct thread *thread, const struct activation *activation)
{
    struct awaited *awaited =
        activation->data[0] < thread->heap.pool_depth ? awaited_at(thread, activation->data[0]) : NULL;
    return awaited != NULL && awaited->call.slot == activation->slot && !awaited->has_ended ? awaited : NULL;
}

static void on_return(struct thread *thread, const struct activation *activation, enum ending ending)
{
    struct awaited *awaited = awaited_by(thread, activation);
    if (awaited == NULL) {
        return;
    }
    /* Among coroutines, calls can end in any order. */
    awaited->has_ended = true;
    while (thread->heap.pool_depth != 0 && awaited_at(thread, thread->heap.pool_depth - 1)->has_ended) {
        thread->heap.pool_depth--;
    }
    if (runtime.trace != NULL && !runtime.ended) {
        finish(thread, awaited, ending);
    }
}

/* Forgets the block, and gives its size, or 0 if that is not known. */
static size_t take_old_block(struct awaited *awaited)
{
    const uintptr_t address = awaited->call.old_block;
    const struct pool_entry *entry = pool_entry_at(address);
    size_t size = entry != NULL ? entry->malloc_size : 0;
    awaited->old_note = pool_blocks_take(address);
    awaited->old_note.address = address;
    if (awaited->call.kind == POOL_OF_PROGRAM) {
        return awaited->old_note.size;
    }
    pool_blocks_forget(address);
    if (awaited->call.kind == POOL_LIBRARY_MALLOC) {
        size = allocator_block_size(address, 0);
        sizes_take(address);
    }
    return size;
}

static void release(struct thread *thread, struct awaited *awaited, bool is_inner_resize)
{
    struct pool_call *call = &awaited->call;
    struct old_block *old = &awaited->resized;
    *old = (struct old_block){.address = call->old_block,
                              .size = take_old_block(awaited),
                              .end = call->kind == POOL_OF_PROGRAM ? END_IN_POOL : END_IN_PLACE};
    if (old->end == END_IN_POOL && old->size == 0 && !call->allocates && pool_has_blocks(pool_key(old->address))) {
        /* What it is given is no block, but a whole pool. */
        call->resets = true;
        call->pool = pool_key(old->address);
        return;
    }
    if (call->pool == POOL_UNKNOWN && awaited->old_note.size != 0) {
        call->pool = awaited->old_note.pool;
    }
    if (index_may_overlap(old->address, max_u64(old->size, 1))) {
        old->ended = call->allocates && !is_inner_resize ? &thread->heap.pool_resized : NULL;
        block_objects_end(thread, old);
    }
    if (old->ended != NULL) {
        block_objects_inherit(old, &awaited->choice);
    }
}

static void begin(struct thread *thread, uintptr_t pc, struct awaited *awaited, struct outer_calls outer)
{
    const struct pool_call *call = &awaited->call;
    /* Of allocators that are built on one another, the outermost gives the block that the site asked for. */
    if (call->allocates && allocator.has_sites && !call->is_unnamed && !outer.are_at_site) {
        awaited->choice = alloc_sites_choose(thread, pc, call->size);
    }
    if (call->old_block != 0) {
        runtime_lock();
        release(thread, awaited, outer.resize);
        runtime_unlock();
    }
    awaited->is_at_site = block_is_chosen(awaited->choice);
    if (!allocator_wants_size(call->size)) {
        awaited->choice = (struct block_choice){0};
    }
    if (block_is_chosen(awaited->choice) || (call->resets && registry_count() != 0)) {
        awaited->stack = stack_capture(thread, pc)->id;
    }
    awaited->newest_object = runtime.trace->last_object;
    awaited->first_serial = pool_blocks_next_serial();
}

/* A signal or a loop can bring a call to its entry again, and an allocator may be marked as well as named. */
static bool continues_call(struct thread *thread, const struct pool_call *call)
{
    const struct activation *activation = returns_find(thread, call->slot, on_return);
    struct awaited *awaited = activation != NULL ? awaited_by(thread, activation) : NULL;
    if (awaited == NULL) {
        return false;
    }
    struct pool_call *earlier = &awaited->call;
    if (call->allocator == NULL && earlier->allocates) {
        earlier->type = earlier->type != 0 ? earlier->type : call->type;
        return true;
    }
    return earlier->allocator == call->allocator && earlier->old_block == call->old_block &&
           (call->old_block != 0 || earlier->pool == call->pool);
}

bool pools_await(struct thread *thread, uintptr_t pc, const struct pool_call *call)
{
    if (continues_call(thread, call)) {
        return true;
    }
    struct buffer *calls = &thread->heap.pool_calls;
    calls->size = thread->heap.pool_depth * sizeof(struct awaited);
    struct awaited *awaited = buffer_extend(calls, sizeof *awaited);
    struct activation *activation = awaited != NULL ? returns_hook(thread, call->slot, on_return) : NULL;
    if (activation == NULL) {
        report(GAP_NOT_ARMED,
               "A call to one of the program's own allocators was missed, since the caller's code cannot be patched.");
        runtime_lock();
        freed_blocks_give_up(thread);
        runtime_unlock();
        return false;
    }
    const struct outer_calls outer = outer_calls(thread);
    activation->data[0] = thread->heap.pool_depth++;
    *awaited = (struct awaited){.call = *call};
    begin(thread, pc, awaited, outer);
    return true;
}

int pools_enter(struct thread *thread, uintptr_t pc, size_t size, const struct class_meta *type)
{
    if (type == NULL) {
        return -ENOSPC;
    }
    struct walk walk;
    const bool has_frame = walk_start(&walk, &thread->regs, pc, NULL) && walk_to_caller(&walk) && walk_to_caller(&walk);
    const struct pool_call call = {.slot = has_frame ? walk.return_slot : 0,
                                   .allocates = true,
                                   .size = size,
                                   .pool = POOL_UNKNOWN,
                                   .type = type->id};
    return pools_await(thread, pc, &call) ? 0 : -ENOTSUP;
}
