#include "runtime/watch/pointers.h"

#include "runtime/arch/span.h"
#include "runtime/base/runtime.h"
#include "runtime/code/site.h"
#include "runtime/guard/program_memory.h"
#include "runtime/objects/registry.h"
#include "runtime/unwind/stacks.h"
#include "runtime/watch/frames.h"
#include "runtime/watch/pointer_chain.h"

LARGE_STATIC static struct pool chain_pool;

/* How many chains end before the byte that their last pointer points to. */
static uint32_t backward_chains;

static struct pointer_chain *chain_at(uint32_t index)
{
    return pool_at(&chain_pool, sizeof(struct pointer_chain), index);
}

static bool reaches_back(const struct pointer_chain *chain)
{
    return (int64_t)chain->hops[chain->hop_count - 1] < 0;
}

static void update(struct thread *thread, uint32_t index, struct update_cause *cause)
{
    struct pointer_chain *chain = chain_at(index);
    for (unsigned hop = 0; chain->class != NULL && !chain->awaits_store && hop < chain->hop_count; hop++) {
        uint64_t pointer = 0;
        if (!chain_take_hop(thread, chain, hop, program_load(chain->nodes[hop].address, &pointer) ? pointer : 0,
                            cause)) {
            return;
        }
    }
}

static uint32_t find_chain(uintptr_t address, const struct class_meta *class)
{
    FOR_EACH_OBJECT (object, address, 1) {
        const struct object *watch = object_at(object);
        const struct pointer_chain *chain = watch->observer == OBSERVER_POINTER ? chain_at(watch->cookie) : NULL;
        if (chain != NULL && chain->class == class && chain->nodes[0].address == address) {
            return chain->nodes[0].handle.index;
        }
    }
    return 0;
}

static bool is_usable(const struct plan_item *item)
{
    return item->count - 1 < PLAN_MAX_HOPS && item->size <= OBJECT_MAX_SIZE;
}

static void describe_chain(struct pointer_chain *chain, const struct plan_item *item, unsigned first_hop,
                           const struct class_meta *class)
{
    *chain = (struct pointer_chain){.hop_count = item->count - first_hop,
                                    .takes_whole_block = (item->flags & PLAN_WHOLE_BLOCK) != 0,
                                    .size = (uint32_t)item->size,
                                    .item = class->origin == ORIGIN_POINTER ? item : NULL,
                                    .class = class};
    for (unsigned hop = 0; hop < chain->hop_count; hop++) {
        chain->hops[hop] = item->hops[first_hop + hop];
        chain->extents[hop] = plan_item_extent(item, first_hop + hop);
    }
}

/* Makes a chain of the item's hops from `first_hop` on, and returns the watch on its first pointer. */
static int64_t start_chain(struct thread *thread, uintptr_t address, const struct plan_item *item, unsigned first_hop,
                           const struct class_meta *class, uintptr_t pc)
{
    if (class == NULL || !is_usable(item)) {
        return class == NULL ? -ENOSPC : -EINVAL;
    }
    const uint32_t index = pool_take(&chain_pool, sizeof(struct pointer_chain));
    const struct object watch = hidden_watch_at(address, OBSERVER_POINTER, index);
    const int64_t result = index != 0 ? frames_watch(thread, &watch, 0, pc) : -ENOMEM;
    if (result < 0) {
        if (index != 0) {
            pool_free(&chain_pool, sizeof(struct pointer_chain), index);
        }
        if (result != -ENOSPC && (result == -ENOMEM || (class->origin == ORIGIN_POINTER && first_hop == 0))) {
            report(GAP_NOT_ARMED, "'%s' was never watched: the page that holds the pointer could not be protected.",
                   class->strings);
        }
        return result;
    }
    struct pointer_chain *chain = chain_at(index);
    describe_chain(chain, item, first_hop, class);
    chain->index = index;
    chain->nodes[0].handle = handle_of(result);
    chain->nodes[0].address = address;
    backward_chains += reaches_back(chain);
    return result;
}

static int64_t follow(struct thread *thread, uintptr_t address, const struct plan_item *item, unsigned first_hop,
                      const struct class_meta *class, uintptr_t pc)
{
    /* An annotation or a function may run many times, so reuse the chain if it exists. */
    const uint32_t known = find_chain(address, class);
    const int64_t result = known != 0 ? known : start_chain(thread, address, item, first_hop, class, pc);
    if (known == 0 && result > 0) {
        update(thread, object_at((uint32_t)result)->cookie, &(struct update_cause){.pc = pc});
    }
    return result;
}

int64_t pointers_follow(struct thread *thread, uintptr_t address, const struct plan_item *item,
                        const struct class_meta *class, uintptr_t pc)
{
    return follow(thread, address, item, 0, class, pc);
}

int64_t pointers_await(struct thread *thread, uintptr_t address, const struct plan_item *item,
                       const struct class_meta *class)
{
    const int64_t result = start_chain(thread, address, item, 0, class, 0);
    if (result > 0) {
        chain_at(object_at((uint32_t)result)->cookie)->awaits_store = true;
    }
    return result;
}

void pointers_follow_value(struct thread *thread, uintptr_t value, const struct plan_item *item,
                           const struct class_meta *class, uintptr_t pc)
{
    if (value < PAGE_BYTES || class == NULL || !is_usable(item)) {
        return;
    }
    if (plan_item_extent(item, 0) != NULL) {
        report(GAP_NOT_ARMED, "'%s' was not followed: its bounds lie in registers; build that function with -O0.",
               class->strings);
        return;
    }
    if (item->count > 1) {
        follow(thread, value + item->hops[0], item, 1, class, pc);
        return;
    }
    /* Nothing can move the target, so no chain has to be kept. */
    struct pointer_chain chain;
    describe_chain(&chain, item, 0, class);
    const struct object target = chain_target_at(&chain, value + item->hops[0]);
    FOR_EACH_OBJECT (index, target.address, 1) {
        const struct object *object = object_at(index);
        if (object->class == target.class && object->address == target.address &&
            (object->state & OBJECT_IS_FREED) == 0) {
            return;
        }
    }
    chain_watch(thread, &chain, &target, &(struct update_cause){.pc = pc});
}

void pointers_refresh(struct thread *thread, uint32_t stack)
{
    for (uint32_t index = 1; index <= chain_pool.last; index++) {
        update(thread, index, &(struct update_cause){.stack = stack, .stored = NOTHING_STORED});
    }
}

void pointers_resume(struct thread *thread)
{
    for (uint32_t index = 1; index <= chain_pool.last; index++) {
        chain_at(index)->awaits_store = false;
    }
    pointers_refresh(thread, 0);
}

bool pointers_reach_back_to(uint32_t object, uintptr_t block_end)
{
    for (uint32_t index = 1; backward_chains != 0 && index <= chain_pool.last; index++) {
        const struct pointer_chain *chain = chain_at(index);
        const struct chain_node *last = chain->class != NULL ? &chain->nodes[chain->hop_count] : NULL;
        if (last != NULL && last->handle.index == object && handle_is_live(last->handle)) {
            return reaches_back(chain) && last->address - chain->hops[chain->hop_count - 1] > block_end;
        }
    }
    return false;
}

void pointers_target_freeing(uint32_t object)
{
    const struct object *target = object_at(object);
    if ((target->state & OBJECT_IS_HIDDEN) == 0 && target->class->origin == ORIGIN_POINTER && target->cookie != 0) {
        moved_contents_leave(&chain_at(target->cookie)->contents);
    }
}

/* NOTHING_STORED if it is no node's watch, but one on an array's bounds. */
static unsigned node_number(const struct pointer_chain *chain, uint32_t watch)
{
    for (unsigned number = 0; number <= chain->hop_count; number++) {
        if (chain->nodes[number].handle.index == watch && handle_is_live(chain->nodes[number].handle)) {
            return number;
        }
    }
    return NOTHING_STORED;
}

/* Tells each hop whose pointer or bounds the watch is on. False if the store is to be left for the next one. */
static bool completes_assignment(struct pointer_chain *chain, uint32_t watch, uintptr_t pc)
{
    bool completes = true;
    for (unsigned hop = 0; hop < chain->hop_count; hop++) {
        struct chain_node *node = &chain->nodes[hop];
        if (chain->extents[hop] == NULL || (chain->extents[hop]->flags & EXTENT_POINTER_LAST) == 0) {
            continue;
        }
        if (node->handle.index == watch) {
            extent_pointer_stored(&node->history, pc);
        } else if (node->sources[0].index == watch) {
            completes = extent_bounds_stored(&node->history, pc);
        }
    }
    return completes;
}

void pointers_watch_touched(struct thread *thread, uint32_t watch, unsigned use)
{
    const uint32_t index = object_at(watch)->cookie;
    struct pointer_chain *chain = chain_at(index);
    const unsigned number = node_number(chain, watch);
    if (number == chain->hop_count) {
        chain_unwatched_array_touched(thread, chain);
        if (!chain->is_unsettled) {
            return;
        }
    } else if ((use & SPAN_WRITE) == 0) {
        return;
    }
    const uintptr_t pc =
        thread->site >= SITE_INDEX_FIRST ? site_address(site_by_index(thread->site)) : thread->regs.rip;
    if (!completes_assignment(chain, watch, pc)) {
        return;
    }
    chain->awaits_store = false;
    update(thread, index, &(struct update_cause){.pc = pc, .stored = number});
}

void pointers_watch_ending(struct thread *thread, uint32_t watch)
{
    const uint32_t index = object_at(watch)->cookie;
    struct pointer_chain *chain = chain_at(index);
    const unsigned number = chain->class != NULL ? node_number(chain, watch) : NOTHING_STORED;
    if (number >= chain->hop_count) {
        return;
    }
    moved_contents_release(&chain->contents);
    chain_drop_sources(thread, chain, number);
    chain_drop_nodes(thread, chain, number + 1, 0);
    if (number == 0) {
        backward_chains -= reaches_back(chain);
        chain->class = NULL;
        pool_free(&chain_pool, sizeof *chain, index);
    }
}
