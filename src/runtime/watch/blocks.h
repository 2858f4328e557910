/* The runtime's side of the wrappers: watches begin and end with heap blocks. */
#ifndef ICHNAEA_RUNTIME_WATCH_BLOCKS_H
#define ICHNAEA_RUNTIME_WATCH_BLOCKS_H

#include "runtime/code/site.h"
#include "runtime/signal/actions.h"

enum heap_request {
    /* `block` is new from the real allocator. Gives the address that the program is to have; if that is another, the
     * wrapper frees `block`. */
    HEAP_ALLOCATED,
    HEAP_ALLOCATED_ZEROED,
    /* The same, as the real realloc's result. */
    HEAP_RESIZED,
    /* The same, in place of the arena's block `other`. */
    HEAP_REPLACING,
    /* The same, as the real realloc's result for `other`, after HEAP_RESIZING. */
    HEAP_RESIZED_WITH_OBJECTS,

    /* `block` is about to be freed. Gives false if it is the arena's, and was free already. */
    HEAP_FREEING,
    /* `block` is about to go to the real realloc. HEAP_RESIZED_WITH_OBJECTS or HEAP_NOT_RESIZED follows,
     * unless that frees it. */
    HEAP_RESIZING,
    HEAP_NOT_RESIZED,
    /* `block` has grown where it is. */
    HEAP_STRETCHED,
    /* The program is about to be told that it may use `size` bytes of `block`. */
    HEAP_MEASURED,
    /* Gives the size of `block`, which is older than the wrappers, or 0. */
    HEAP_SIZING,
};

/* Called by the wrappers, as program code. `other` is 0 where nothing else is said. `room` is 0 too, unless
 * `block` is new and a kept object (freed_blocks.h) may lie in that many of its bytes, or it has a margin. */
uintptr_t heap_enter(enum heap_request request, uintptr_t block, size_t size, size_t alignment, uintptr_t other,
                     size_t room);

/* A thread that is stopped in heap_enter before this must start it again. */
extern const char heap_entered[];

/* What heap_enter does once the runtime has detached. */
uintptr_t heap_untraced(enum heap_request request, uintptr_t block, size_t size, size_t alignment, uintptr_t other);

/* The action of SITE_INDEX_HEAP. */
void heap_run(struct thread *thread, struct site *site);

#endif
