#include "runtime/watch/quarantine.h"

#include "runtime/objects/registry.h"
#include "runtime/watch/arena.h"

#define MOST_BLOCKS 16384U
#define MOST_BYTES ((size_t)32 << 20)

LARGE_STATIC static uintptr_t queue[MOST_BLOCKS];
static size_t oldest;
static size_t count;
static size_t bytes;

static void let_go(struct thread *thread, uintptr_t block, size_t room)
{
    registry_unmapping(thread, block, block + room, 0);
    arena_recycle(block);
}

void quarantine_add(struct thread *thread, uintptr_t block)
{
    const size_t room = arena_find(block).room;
    if (room > MOST_BYTES) {
        let_go(thread, block, room);
        return;
    }
    while (count == MOST_BLOCKS || bytes + room > MOST_BYTES) {
        const size_t old_room = arena_find(queue[oldest]).room;
        let_go(thread, queue[oldest], old_room);
        bytes -= old_room;
        oldest = (oldest + 1) % MOST_BLOCKS;
        count--;
    }
    queue[(oldest + count++) % MOST_BLOCKS] = block;
    bytes += room;
}
