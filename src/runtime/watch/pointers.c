#include "runtime/watch/pointers.h"

#include "runtime/arch/span.h"
#include "runtime/base/runtime.h"
#include "runtime/code/site.h"
#include "runtime/guard/program_memory.h"
#include "runtime/objects/handle.h"
#include "runtime/objects/registry.h"
#include "runtime/unwind/stacks.h"
#include "runtime/watch/allocator.h"
#include "runtime/watch/frames.h"
#include "runtime/watch/pools.h"

/* The hidden watch on one pointer of a chain, or the object at the chain's end. It keeps its address when its memory is
 * freed. */
struct chain_node {
    struct handle handle;
    uintptr_t address;
};

struct pointer_chain {
    uint32_t hop_count; /* first, since the pool writes over it */
    bool takes_whole_block;
    uint32_t size;
    const struct class_meta *class; /* NULL once it has ended */
    uint64_t hops[PLAN_MAX_HOPS];
    struct chain_node nodes[PLAN_MAX_HOPS + 1]; /* the pointer itself, then where each hop leads */
};

/* What caused a chain's pointers to be read again. */
struct update_cause {
    uint32_t stack;
    uintptr_t pc;
    unsigned stored; /* the node that was stored to, or more than any */
};

#define NOTHING_STORED PLAN_MAX_HOPS

LARGE_STATIC static struct pool chain_pool;

static struct pointer_chain *chain_at(uint32_t index)
{
    return pool_at(&chain_pool, sizeof(struct pointer_chain), index);
}

static void drop_nodes(struct thread *thread, struct pointer_chain *chain, unsigned first, uint32_t stack)
{
    for (unsigned i = first; i <= chain->hop_count; i++) {
        struct handle *handle = &chain->nodes[i].handle;
        if (handle_is_live(*handle)) {
            object_at(handle->index)->observer = OBSERVER_NONE;
        }
        handle_drop(thread, handle, stack);
    }
}

static struct object target_at(const struct pointer_chain *chain, uintptr_t address)
{
    struct object target = {.address = address, .size = chain->size, .class = chain->class};
    const size_t block = chain->takes_whole_block ? allocator_block_size(address, chain->size) : 0;
    if (block != 0) {
        target.size = (uint32_t)min_u64(block, OBJECT_MAX_SIZE);
        target.class = pools_typed_class(address, chain->class);
    }
    if (block > OBJECT_MAX_SIZE) {
        report(GAP_NOT_ARMED, "Only the first 4 GiB of '%s' were watched.", chain->class->strings);
    }
    return target;
}

static void report_failure(const struct pointer_chain *chain, int64_t result)
{
    /* Where nothing is mapped there is nothing to miss: pointers hold tags and rubbish too. */
    if (result == -ENOMEM) {
        report(GAP_NOT_ARMED, "'%s' was not followed: the process has run out of memory or mappings.",
               chain->class->strings);
    }
}

static void place_node(struct thread *thread, struct pointer_chain *chain, struct chain_node *node,
                       const struct object *wanted, const struct update_cause *cause)
{
    uint8_t first_byte;
    if (wanted->size == 0 && program_read(&first_byte, wanted->address, 1) == 1) {
        report(GAP_NOT_ARMED,
               "'%s' pointed to memory of unknown size, which was not watched; give a size, as in "
               "'*p/64', or a pointer with a type.",
               chain->class->strings);
    }
    const int64_t result = frames_watch(thread, wanted, cause->stack, cause->pc);
    report_failure(chain, result);
    /* frames_watch may have found that the frame of the chain's first pointer is gone, which ends the chain. */
    node->handle = handle_of(result);
    if (chain->class == NULL) {
        handle_drop(thread, &node->handle, 0);
    }
}

static void update(struct thread *thread, uint32_t index, const struct update_cause *cause)
{
    struct pointer_chain *chain = chain_at(index);
    for (unsigned hop = 0; chain->class != NULL && hop < chain->hop_count; hop++) {
        struct chain_node *next = &chain->nodes[hop + 1];
        uint64_t pointer = 0;
        if (!program_load(chain->nodes[hop].address, &pointer) || pointer < PAGE_BYTES) {
            drop_nodes(thread, chain, hop + 1, cause->stack);
            next->address = 0;
            return;
        }
        const uintptr_t address = pointer + chain->hops[hop];
        const struct object wanted =
            hop + 1 == chain->hop_count ? target_at(chain, address) : hidden_watch_at(address, OBSERVER_POINTER, index);
        const bool is_live = handle_is_live(next->handle);
        if (is_live && next->address == address && object_at(next->handle.index)->size == wanted.size) {
            continue;
        }
        const bool dangles =
            !is_live && next->address == address && hop < cause->stored && allocator_block_size(pointer, 0) == 0;
        if (dangles) {
            return;
        }
        drop_nodes(thread, chain, hop + 1, cause->stack);
        next->address = address;
        place_node(thread, chain, next, &wanted, cause);
    }
}

static bool is_same_chain(uint32_t object, uintptr_t address, const struct class_meta *class)
{
    const struct object *watch = object_at(object);
    return watch->observer == OBSERVER_POINTER && chain_at(watch->cookie)->class == class &&
           chain_at(watch->cookie)->nodes[0].address == address;
}

int64_t pointers_follow(struct thread *thread, uintptr_t address, const struct plan_item *item,
                        const struct class_meta *class, uintptr_t pc)
{
    if (class == NULL || item->count - 1 >= PLAN_MAX_HOPS || item->size > OBJECT_MAX_SIZE) {
        return class == NULL ? -ENOSPC : -EINVAL;
    }
    /* An annotation may run many times, so reuse the chain if it exists. */
    FOR_EACH_OBJECT (object, address, 1) {
        if (is_same_chain(object, address, class)) {
            return object;
        }
    }
    const uint32_t index = pool_take(&chain_pool, sizeof(struct pointer_chain));
    const struct object watch = hidden_watch_at(address, OBSERVER_POINTER, index);
    const int64_t result = index != 0 ? frames_watch(thread, &watch, 0, pc) : -ENOMEM;
    if (result < 0) {
        if (index != 0) {
            pool_free(&chain_pool, sizeof(struct pointer_chain), index);
        }
        if (result != -ENOSPC && (result == -ENOMEM || class->origin == ORIGIN_POINTER)) {
            report(GAP_NOT_ARMED, "'%s' was never armed: the pointer could not be guarded.", class->strings);
        }
        return result;
    }
    struct pointer_chain *chain = chain_at(index);
    *chain = (struct pointer_chain){.hop_count = item->count,
                                    .takes_whole_block = (item->flags & PLAN_WHOLE_BLOCK) != 0,
                                    .size = (uint32_t)item->size,
                                    .class = class,
                                    .nodes = {{handle_of(result), address}}};
    for (unsigned hop = 0; hop < item->count; hop++) {
        chain->hops[hop] = item->hops[hop];
    }
    update(thread, index, &(struct update_cause){.stack = pc != 0 ? stack_capture(thread, pc)->id : 0, .pc = pc});
    return result;
}

void pointers_refresh(struct thread *thread, uint32_t stack)
{
    for (uint32_t index = 1; index <= chain_pool.last; index++) {
        update(thread, index, &(struct update_cause){.stack = stack, .stored = NOTHING_STORED});
    }
}

bool pointers_reach_back_to(uint32_t object, uintptr_t block_end)
{
    for (uint32_t index = 1; index <= chain_pool.last; index++) {
        const struct pointer_chain *chain = chain_at(index);
        const struct chain_node *last = chain->class != NULL ? &chain->nodes[chain->hop_count] : NULL;
        if (last != NULL && last->handle.index == object && handle_is_live(last->handle)) {
            const int64_t offset = (int64_t)chain->hops[chain->hop_count - 1];
            return offset < 0 && last->address - (uint64_t)offset > block_end;
        }
    }
    return false;
}

static unsigned node_number(const struct pointer_chain *chain, uint32_t watch)
{
    unsigned number = 0;
    while (number < chain->hop_count &&
           (chain->nodes[number].handle.index != watch || !handle_is_live(chain->nodes[number].handle))) {
        number++;
    }
    return number;
}

void pointers_watch_touched(struct thread *thread, uint32_t watch, unsigned use)
{
    if ((use & SPAN_WRITE) == 0) {
        return;
    }
    const uint32_t index = object_at(watch)->cookie;
    const uintptr_t pc =
        thread->site >= SITE_INDEX_FIRST ? site_address(site_by_index(thread->site)) : thread->regs.rip;
    update(thread, index,
           &(struct update_cause){stack_capture(thread, pc)->id, pc, node_number(chain_at(index), watch)});
}

void pointers_watch_ending(struct thread *thread, uint32_t watch)
{
    const uint32_t index = object_at(watch)->cookie;
    struct pointer_chain *chain = chain_at(index);
    if (chain->class == NULL) {
        return;
    }
    const unsigned number = node_number(chain, watch);
    drop_nodes(thread, chain, number + 1, 0);
    if (number == 0) {
        chain->class = NULL;
        pool_free(&chain_pool, sizeof *chain, index);
    }
}
