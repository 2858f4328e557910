#include "runtime/heap/pools.h"

#include "runtime/core/lock.h"
#include "runtime/core/runtime.h"
#include "runtime/core/text.h"
#include "runtime/heap/allocator.h"
#include "runtime/heap/blocks.h"
#include "runtime/heap/sites.h"
#include "runtime/objects/classes.h"
#include "runtime/objects/registry.h"
#include "runtime/timeline/returns.h"
#include "runtime/unwind/stacks.h"
#include "runtime/unwind/walk.h"
#include "runtime/x86/entry.h"

/* What an activation of an allocator carries. */
enum { DATA_SIZE, DATA_TYPE, DATA_SITE, DATA_STACK_AND_NEWEST };

/* By address: the size in the low half, and in the high half the id of a class that has the type. */
struct table pool_blocks;

size_t pools_block_size(uintptr_t address)
{
    return (uint32_t)(uintptr_t)table_get(&pool_blocks, address);
}

const struct class_meta *pools_typed_class(uintptr_t address, const struct class_meta *class)
{
    const uint32_t id = (uint32_t)((uintptr_t)table_get(&pool_blocks, address) >> 32);
    const struct class_meta *type = id != 0 && class != NULL ? meta_by_id(META_CLASS, id) : NULL;
    if (type == NULL || class->type_key != 0 || class->flags != 0) {
        return class;
    }
    return class_intern(class->origin, type->module, class->strings, type->strings + strlen(type->strings) + 1);
}

void pools_clear(void)
{
    table_clear(&pool_blocks);
}

/* A pool's frees are not marked, so a block's life ends when its bytes are handed out again. Objects newer than
 * `newest` were made by the allocator itself, for the new block. */
static void end_earlier_lives(struct thread *thread, uintptr_t block, size_t size, uint32_t newest, uint32_t stack)
{
    static struct buffer found;
    for (size_t i = 0, count = registry_find(block, size, &found); i < count; i++) {
        const uint32_t index = ((const uint32_t *)found.bytes)[i];
        const struct object *object = object_at(index);
        if ((object->state & (OBJECT_IS_LIVE | OBJECT_IS_SILENT | OBJECT_IS_FREED)) != OBJECT_IS_LIVE ||
            object->id > newest) {
            continue;
        }
        const enum class_origin origin = object->class->origin;
        const bool follows_blocks =
            origin == ORIGIN_ALLOC || origin == ORIGIN_POINTER || origin == ORIGIN_MARKED_POINTER;
        const bool was_block = follows_blocks && pools_block_size(object->address) == object->size;
        const bool lies_within = object->address >= block && object_end(object) <= block + size;
        if (was_block || (lies_within && (follows_blocks || origin == ORIGIN_REGISTERED))) {
            registry_unwatch(thread, index, stack, 0);
        }
    }
}

static void on_return(struct thread *thread, const struct activation *activation, enum ending ending)
{
    const uintptr_t block = thread->regs.gpr[RAX];
    const size_t size = activation->data[DATA_SIZE];
    const struct plan_item *site = (const struct plan_item *)activation->data[DATA_SITE];
    const uint32_t stack = (uint32_t)activation->data[DATA_STACK_AND_NEWEST];
    thread->heap.pool_depth -= thread->heap.pool_depth != 0;
    if (ending != ENDING_RETURNED || block < PAGE_BYTES || block >= USER_ADDRESS_END || size == 0 ||
        runtime.trace == NULL || runtime.ended) {
        return;
    }
    runtime_lock();
    end_earlier_lives(thread, block, size, (uint32_t)(activation->data[DATA_STACK_AND_NEWEST] >> 32), stack);
    table_put(&pool_blocks, block, (void *)(activation->data[DATA_TYPE] << 32 | size));
    if (site != NULL) {
        blocks_watch(thread, block, size, pools_typed_class(block, meta_by_id(META_CLASS, site->id)), stack);
    }
    runtime_unlock();
}

int pools_enter(struct thread *thread, size_t size, const struct class_meta *type)
{
    if (size > OBJECT_MAX_SIZE || type == NULL) {
        return type == NULL ? -ENOSPC : -EINVAL;
    }
    const uintptr_t pc = (uintptr_t)api_enter;
    struct walk walk;
    const bool has_frame = walk_start(&walk, &thread->regs, pc, NULL) && walk_to_caller(&walk) && walk_to_caller(&walk);
    /* Of allocators that are built on one another, the outermost gives the block that the site asked for. */
    const bool is_wanted = allocator.has_sites && allocator_wants_size(size) && thread->heap.pool_depth == 0;
    const struct plan_item *site = is_wanted && has_frame ? alloc_site_find(thread, pc, walk.pc) : NULL;
    const uint32_t stack = stack_capture(thread, pc)->id;

    struct activation *activation = has_frame ? returns_hook(thread, walk.return_slot, on_return) : NULL;
    if (activation == NULL) {
        remark(REMARK_NOT_ARMED, "A block from an allocator with ICHNAEA_MARK_ALLOC_CHK was missed, since the caller's "
                                 "code cannot be patched.");
        return -ENOTSUP;
    }
    activation->data[DATA_SIZE] = size;
    activation->data[DATA_TYPE] = type->id;
    activation->data[DATA_SITE] = (uintptr_t)site;
    activation->data[DATA_STACK_AND_NEWEST] = (uint64_t)runtime.trace->last_object << 32 | stack;
    thread->heap.pool_depth++;
    return 0;
}
