#include "runtime/watch/pointer_chain.h"

#include "runtime/base/runtime.h"
#include "runtime/guard/program_memory.h"
#include "runtime/unwind/stacks.h"
#include "runtime/watch/allocator.h"
#include "runtime/watch/block_objects.h"
#include "runtime/watch/frames.h"
#include "runtime/watch/pool_blocks.h"
#include "runtime/watch/pools.h"

/* Where a hop leads: one object, or `count` of them that are `stride` bytes apart. */
struct destination {
    struct object object;
    uint64_t count;
    int64_t stride;
};

static uint32_t stack_of(struct thread *thread, struct update_cause *cause)
{
    if (cause->stack == 0 && cause->pc != 0) {
        cause->stack = stack_capture(thread, cause->pc)->id;
    }
    return cause->stack;
}

static void drop_unobserved(struct thread *thread, struct handle *handle, uint32_t stack)
{
    if (handle_is_live(*handle)) {
        object_at(handle->index)->observer = OBSERVER_NONE;
    }
    handle_drop(thread, handle, stack);
}

void chain_drop_sources(struct thread *thread, struct pointer_chain *chain, unsigned node)
{
    for (unsigned i = 0; i < EXTENT_SOURCES; i++) {
        drop_unobserved(thread, &chain->nodes[node].sources[i], 0);
    }
}

void chain_drop_nodes(struct thread *thread, struct pointer_chain *chain, unsigned first, uint32_t stack)
{
    if (first < chain->hop_count) {
        moved_contents_release(&chain->contents);
    } else {
        moved_contents_leave(&chain->contents);
    }
    for (unsigned i = first; i <= chain->hop_count; i++) {
        drop_unobserved(thread, &chain->nodes[i].handle, stack);
        chain_drop_sources(thread, chain, i);
        chain->nodes[i].history = (struct extent_history){0};
    }
    if (chain->elements.bytes != NULL) {
        for (size_t i = 0; i < chain->elements.size / sizeof(struct handle); i++) {
            drop_unobserved(thread, (struct handle *)chain->elements.bytes + i, stack);
        }
        buffer_release(&chain->elements);
    }
}

static uint32_t clipped_size(const struct pointer_chain *chain, uint64_t size)
{
    if (size > OBJECT_MAX_SIZE) {
        report(GAP_NOT_ARMED, "Only the first 4 GiB of '%s' were watched.", chain->class->strings);
    }
    return (uint32_t)min_u64(size, OBJECT_MAX_SIZE);
}

struct object chain_target_at(const struct pointer_chain *chain, uintptr_t address)
{
    struct object target = {.address = address, .size = chain->size, .class = chain->class};
    const size_t block = chain->takes_whole_block ? allocator_block_size(address, chain->size) : 0;
    if (block != 0) {
        target.size = clipped_size(chain, block);
        target.class = pools_typed_class(address, chain->class);
    }
    return target;
}

static void report_unknown_size(const struct pointer_chain *chain, uintptr_t address, const char *remedy)
{
    uint8_t first_byte;
    if (program_read(&first_byte, address, 1) == 1) {
        report(GAP_NOT_ARMED, "'%s' pointed to memory of unknown size, which was not watched; %s.",
               chain->class->strings, remedy);
    }
}

static void report_no_memory(const struct class_meta *class)
{
    report(GAP_NOT_ARMED, "'%s' was not followed: the process has run out of memory or mappings.", class->strings);
}

static void note_target(const struct pointer_chain *chain)
{
    if (chain->item != NULL) {
        plan_item_note_armed(chain->item);
    }
}

struct handle chain_watch(struct thread *thread, const struct pointer_chain *chain, const struct object *wanted,
                          struct update_cause *cause)
{
    const struct class_meta *class = chain->class;
    const bool is_hidden = (wanted->state & OBJECT_IS_HIDDEN) != 0;
    if (!is_hidden && block_objects_claim(wanted->address, class)) {
        note_target(chain);
        return (struct handle){0};
    }
    if (wanted->size == 0) {
        report_unknown_size(chain, wanted->address, "give a size, as in '*p/64', or a pointer with a type");
    }
    const int64_t result = frames_watch(thread, wanted, stack_of(thread, cause), cause->pc);
    /* Where nothing is mapped there is nothing to miss: pointers hold tags and rubbish too. */
    if (result == -ENOMEM) {
        report_no_memory(class);
    }
    if (result > 0 && !is_hidden) {
        note_target(chain);
    }
    /* frames_watch may have found that the frame of the chain's first pointer is gone, which ends the chain. */
    struct handle handle = handle_of(result);
    if (chain->class == NULL) {
        drop_unobserved(thread, &handle, 0);
    }
    pool_blocks_note_target(wanted->address - chain->hops[chain->hop_count - 1], handle);
    return handle;
}

static bool is_watched_as(struct handle handle, const struct object *wanted)
{
    const struct object *object = handle_is_live(handle) ? object_at(handle.index) : NULL;
    return object != NULL && object->address == wanted->address && object->size == wanted->size;
}

static void watch_sources(struct thread *thread, struct pointer_chain *chain, unsigned hop,
                          const struct selection *selection, struct update_cause *cause)
{
    for (unsigned i = 0; i < EXTENT_SOURCES && chain->class != NULL; i++) {
        struct handle *source = &chain->nodes[hop].sources[i];
        struct object wanted = hidden_watch_at(selection->sources[i].start, OBSERVER_POINTER, chain->index);
        wanted.size = (uint32_t)(selection->sources[i].end - selection->sources[i].start);
        if (!is_watched_as(*source, &wanted)) {
            drop_unobserved(thread, source, 0);
            *source = wanted.size != 0 ? chain_watch(thread, chain, &wanted, cause) : (struct handle){0};
        }
    }
}

static const struct class_meta *element_class(const struct pointer_chain *chain, const struct selection *selection,
                                              uint64_t position)
{
    const unsigned number = selection->each_dimension;
    const int64_t index = selection->stride[number] < 0 ? selection->last[number] - (int64_t)position
                                                        : selection->first[number] + (int64_t)position;
    return extent_element_class(&extent_dimensions(chain->extents[chain->hop_count - 1])[number], index, chain->class);
}

static struct destination find_destination(const struct pointer_chain *chain, unsigned hop, uintptr_t address,
                                           const struct selection *selection)
{
    const struct plan_extent *extent = chain->extents[hop];
    const bool is_sized = extent == NULL || (extent->flags & EXTENT_SIZED) != 0;
    if (hop + 1 < chain->hop_count) {
        return (struct destination){hidden_watch_at(address, OBSERVER_POINTER, chain->index), 1, 0};
    }
    struct destination destination = {chain_target_at(chain, address), 1, 0};
    destination.object.cookie = chain->index;
    if (selection->kind == SELECTION_SCATTERED || selection->kind == SELECTION_UNSETTLED) {
        /* A descriptor that is half written looks like this too, so only a use of the array is worth a report. */
        destination.object = hidden_watch_at(address, OBSERVER_POINTER, chain->index);
        destination.object.size = (uint32_t)min_u64(selection->size, OBJECT_MAX_SIZE);
    } else if (selection->kind == SELECTION_RUN) {
        destination.object.size = is_sized ? chain->size : clipped_size(chain, selection->size);
        destination.object.class = is_sized ? chain->class : extent_run_class(extent, selection, chain->class);
    } else if (selection->kind == SELECTION_EACH) {
        const unsigned number = selection->each_dimension;
        destination.object.class = element_class(chain, selection, 0);
        destination.count = (uint64_t)(selection->last[number] - selection->first[number]) + 1;
        destination.stride = selection->stride[number] < 0 ? -selection->stride[number] : selection->stride[number];
        if (destination.count > EXTENT_MAX_OBJECTS) {
            destination.count = EXTENT_MAX_OBJECTS;
            report(GAP_NOT_ARMED, "Only %u elements of '%s' were watched; watch the whole array instead.",
                   EXTENT_MAX_OBJECTS, chain->class->strings);
        }
    }
    return destination;
}

static void watch_further_elements(struct thread *thread, struct pointer_chain *chain,
                                   const struct destination *destination, const struct selection *selection,
                                   struct update_cause *cause)
{
    struct object element = destination->object;
    chain->element_stride = destination->stride;
    for (uint64_t i = 1; i < destination->count && chain->class != NULL; i++) {
        element.address += (uintptr_t)destination->stride;
        element.class = element_class(chain, selection, i);
        struct handle handle = chain_watch(thread, chain, &element, cause);
        struct handle *kept = chain->class != NULL ? buffer_extend(&chain->elements, sizeof handle) : NULL;
        if (kept != NULL) {
            *kept = handle;
        } else if (chain->class != NULL) {
            drop_unobserved(thread, &handle, 0);
            report_no_memory(chain->class);
            return;
        }
    }
}

static bool has_arrived(const struct pointer_chain *chain, unsigned hop, const struct destination *destination)
{
    const struct handle handle = chain->nodes[hop + 1].handle;
    if (!is_watched_as(handle, &destination->object)) {
        return false;
    }
    return hop + 1 < chain->hop_count || chain->extents[hop] == NULL ||
           (object_at(handle.index)->class == destination->object.class &&
            chain->elements.size / sizeof handle + 1 == destination->count &&
            chain->element_stride == destination->stride);
}

static bool enters_container(const struct pointer_chain *chain, unsigned hop)
{
    return hop + 1 == chain->hop_count && chain->extents[hop] != NULL && chain->extents[hop]->length.size != 0;
}

static bool move_next_node(struct thread *thread, struct pointer_chain *chain, unsigned hop, uintptr_t pointer,
                           const struct selection *selection, struct update_cause *cause)
{
    struct chain_node *next = &chain->nodes[hop + 1];
    if (selection->kind == SELECTION_UNKNOWN) {
        report_unknown_size(chain, pointer, "give the first and the last index, as in 'p[0..9]'");
    }
    if (selection->kind == SELECTION_NONE || selection->kind == SELECTION_UNKNOWN) {
        chain_drop_nodes(thread, chain, hop + 1, next->address != 0 ? stack_of(thread, cause) : 0);
        next->address = 0;
        return false;
    }
    chain->is_unsettled = selection->kind == SELECTION_UNSETTLED;
    const uintptr_t address = pointer + (uintptr_t)selection->offset + (chain->is_unsettled ? 0 : chain->hops[hop]);
    const struct destination destination = find_destination(chain, hop, address, selection);
    if (has_arrived(chain, hop, &destination)) {
        return true;
    }
    const bool dangles = !handle_is_live(next->handle) && next->address == address && hop < cause->stored &&
                         allocator_block_size(pointer, 0) == 0;
    if (dangles) {
        return false;
    }
    chain_drop_nodes(thread, chain, hop + 1, stack_of(thread, cause));
    next->address = address;
    next->handle = chain_watch(thread, chain, &destination.object, cause);
    watch_further_elements(thread, chain, &destination, selection, cause);
    if (chain->class != NULL && enters_container(chain, hop) && handle_is_live(next->handle)) {
        const uint64_t size = (destination.count - 1) * (uint64_t)destination.stride + destination.object.size;
        moved_contents_arrive(&chain->contents, (struct range){address, address + size});
    }
    return true;
}

static void log_moved_contents(struct thread *thread, const struct pointer_chain *chain, uintptr_t pc)
{
    const struct handle *further = (const struct handle *)chain->elements.bytes;
    for (size_t i = 0; i <= chain->elements.size / sizeof *further; i++) {
        const struct handle handle = i == 0 ? chain->nodes[chain->hop_count].handle : further[i - 1];
        if (handle_is_live(handle)) {
            moved_contents_log(thread, &chain->contents, object_at(handle.index), pc);
        }
    }
}

/* Until its move is complete, the selection also depends on the container's length. */
static void follow_container(struct thread *thread, struct pointer_chain *chain, struct selection *selection,
                             uintptr_t pc)
{
    struct moved_contents *contents = &chain->contents;
    if (pc == 0) {
        contents->has_moved = false;
    } else if (moved_contents_settle(contents)) {
        log_moved_contents(thread, chain, pc);
    } else if (contents->has_moved && contents->watched.end != 0) {
        const uintptr_t length = contents->address + (uintptr_t)contents->extent->length.offset;
        selection_add_source(selection, 0, length, contents->extent->length.size);
    }
}

bool chain_take_hop(struct thread *thread, struct pointer_chain *chain, unsigned hop, uintptr_t pointer,
                    struct update_cause *cause)
{
    struct chain_node *node = &chain->nodes[hop];
    const struct plan_extent *extent = chain->extents[hop];
    struct selection selection;
    selection.kind = pointer < PAGE_BYTES ? SELECTION_NONE : SELECTION_ELEMENT;
    selection.offset = 0;
    if (extent == NULL) {
        return move_next_node(thread, chain, hop, pointer, &selection, cause);
    }
    extent_select(extent, node->address, pointer, &node->history, &selection);
    if (enters_container(chain, hop)) {
        moved_contents_note(&chain->contents, extent, node->address, pointer, selection.array_size);
    }
    const bool goes_on = move_next_node(thread, chain, hop, pointer, &selection, cause);
    if (chain->class != NULL && enters_container(chain, hop)) {
        follow_container(thread, chain, &selection, cause->pc);
    }
    watch_sources(thread, chain, hop, &selection, cause);
    return goes_on && chain->class != NULL;
}

void chain_unwatched_array_touched(struct thread *thread, struct pointer_chain *chain)
{
    drop_unobserved(thread, &chain->nodes[chain->hop_count].handle, 0);
    if (chain->is_unsettled) {
        chain->nodes[chain->hop_count - 1].history.may_fall_short = true;
        report(GAP_NOT_ARMED,
               "The array of '%s' was used before its descriptor was complete, so its first accesses may be missing; "
               "build with -O0, or watch its block with --alloc.",
               chain->class->strings);
        return;
    }
    report(GAP_NOT_ARMED,
           "'%s' was not watched while its elements were not contiguous in memory; put * for an index, as in 'p(*)', "
           "to watch each element separately.",
           chain->class->strings);
}
