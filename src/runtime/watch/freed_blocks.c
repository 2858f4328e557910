#include "runtime/watch/freed_blocks.h"

#include "runtime/base/runtime.h"
#include "runtime/guard/pages.h"
#include "runtime/objects/handle.h"
#include "runtime/objects/registry.h"
#include "runtime/watch/quarantine.h"

/* The kept objects, oldest first, among the handles of those that have gone since. At least half of a full queue are
 * such, so a loop that frees and reuses one block pushes nothing out. */
#define QUEUE_LENGTH ((size_t)2 * QUARANTINE_BLOCKS)

LARGE_STATIC static struct handle queue[QUEUE_LENGTH];
static size_t oldest;
static size_t count;
static bool has_given_up;
static bool has_told_of_bounds;

static struct handle *queued(size_t position)
{
    return &queue[(oldest + position) % QUEUE_LENGTH];
}

static void drop_oldest(struct thread *thread)
{
    handle_drop(thread, queued(0), 0);
    oldest = (oldest + 1) % QUEUE_LENGTH;
    count--;
}

static void compact(void)
{
    size_t live = 0;
    for (size_t i = 0; i < count; i++) {
        if (handle_is_live(*queued(i))) {
            *queued(live++) = *queued(i);
        }
    }
    count = live;
}

static void make_room(struct thread *thread, size_t size)
{
    while (count != 0 && (registry_kept.count >= QUARANTINE_BLOCKS || registry_kept.bytes + size > QUARANTINE_BYTES)) {
        drop_oldest(thread);
        if (!has_told_of_bounds) {
            has_told_of_bounds = true;
            report(NOTICE_BEHAVIOUR,
                   "More than %u freed blocks, or %u MiB of them, were waiting to be reused. Ichnaea stopped watching "
                   "the oldest, so a use after free of those would not have been seen.",
                   QUARANTINE_BLOCKS, (unsigned)(QUARANTINE_BYTES / MEBIBYTE));
        }
    }
    if (count == QUEUE_LENGTH) {
        compact();
    }
}

void freed_blocks_keep(struct thread *thread, uint32_t index, struct range block, uint32_t stack, unsigned traits)
{
    struct object *object = object_at(index);
    /* Another process can hand out shared memory, and a frame's memory is reused without any allocator. */
    if (has_given_up || page_has(object->address, PAGE_SHARED) || object->observer != OBSERVER_NONE ||
        object->size > QUARANTINE_BYTES) {
        registry_unwatch(thread, index, stack, OBJECT_FREED);
        return;
    }
    make_room(thread, object->size);
    const size_t after = block.end - min_u64(block.end, object_end(object));
    object->cookie = (uint32_t)(min_u64(object->address - block.start, UINT16_MAX) << 16 | min_u64(after, UINT16_MAX));
    registry_mark_freed(thread, index, stack, traits | BLOCK_IS_KEPT);
    *queued(count++) = handle_of(index);
}

struct range freed_blocks_extent(const struct object *object)
{
    if ((object->traits & BLOCK_IS_KEPT) == 0 || object_is_quiet(object)) {
        return (struct range){object->address, object_end(object)};
    }
    return (struct range){object->address - (object->cookie >> 16), object_end(object) + (uint16_t)object->cookie};
}

uint32_t freed_blocks_reclaim(struct thread *thread, uintptr_t start, size_t size, const struct object *wanted)
{
    uint32_t twin = 0;
    if (registry_kept.count == 0 || size == 0) {
        return 0;
    }
    FOR_EACH_OBJECT (index, start, size) {
        const struct object *object = object_at(index);
        if ((object->traits & BLOCK_IS_KEPT) == 0) {
            continue;
        }
        if (twin == 0 && wanted != NULL && registry_can_revive(object, wanted)) {
            twin = index;
        } else {
            registry_unwatch(thread, index, 0, 0);
        }
    }
    return twin;
}

void freed_blocks_give_up(struct thread *thread)
{
    has_given_up = true;
    while (count != 0) {
        drop_oldest(thread);
    }
}

void freed_blocks_clear(void)
{
    count = 0;
    has_given_up = false;
    has_told_of_bounds = false;
}
