#include "runtime/base/memory.h"

#include "runtime/arch/sys.h"
#include "runtime/base/assertions.h"
#include "runtime/base/lock.h"

#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>

#define DISTANCE_FROM_LIBRARIES ((uintptr_t)64 << 30)
#define ROOM_FOR_SMALL (32 * MEBIBYTE)
#define SLAB_SIZE ((size_t)256 << 10)

/* How far below the libraries `size` more bytes start. The first small mappings lie side by side, ahead of the large
 * ones, so that fork has fewer mappings and page tables to copy. */
static uintptr_t take_distance(size_t size)
{
    static _Atomic uintptr_t used_by_small;
    static _Atomic uintptr_t used;
    const uintptr_t among_small = size < HUGE_PAGE_BYTES ? atomic_fetch_add(&used_by_small, size) + size : UINTPTR_MAX;
    return DISTANCE_FROM_LIBRARIES +
           (among_small <= ROOM_FOR_SMALL ? among_small : ROOM_FOR_SMALL + atomic_fetch_add(&used, size) + size);
}

uintptr_t memory_far_address(size_t size)
{
    const uintptr_t top = page_floor((uintptr_t)take_distance);
    /* Without a huge page to spare behind a large mapping, the kernel ignores the hint and puts it next to the
     * libraries, where it leaves their stubs no room. */
    const size_t slack = size >= HUGE_PAGE_BYTES ? 2 * HUGE_PAGE_BYTES : 0;
    const uintptr_t below = take_distance(page_ceil(size) + slack);
    /* A file's huge pages are mapped whole only at such a boundary, and dirtying them piecemeal is very slow. */
    const uintptr_t alignment = slack != 0 ? HUGE_PAGE_BYTES : PAGE_BYTES;
    return top > 2 * below ? (top - below + alignment - 1) & -alignment : 0;
}

void *memory_map(size_t size)
{
    /* MAP_STACK keeps huge pages away from these sparsely used tables. */
    const int64_t start = sys_mmap(memory_far_address(size), size, PROT_READ | PROT_WRITE,
                                   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1);
    return sys_failed(start) ? NULL : (void *)start;
}

void memory_unmap(void *start, size_t size)
{
    SYS(munmap, start, size);
}

void *memory_take(size_t size)
{
    static uint8_t *next;
    static size_t left;

    size = (size + 15) & ~(size_t)15;
    if (size > SLAB_SIZE / 2) {
        return memory_map(size);
    }
    leaf_lock();
    if (size > left) {
        next = memory_map(SLAB_SIZE);
        left = next != NULL ? SLAB_SIZE : 0;
    }
    uint8_t *taken = next;
    if (taken != NULL) {
        next += size;
        left -= size;
    }
    leaf_unlock();
    return taken;
}

void *buffer_extend(struct buffer *buffer, size_t size)
{
    if (buffer->bytes == NULL || size > buffer->capacity - buffer->size) {
        const size_t capacity = page_ceil(2 * (buffer->size + size) + 1);
        uint8_t *bytes = memory_map(capacity);
        if (bytes == NULL) {
            return NULL;
        }
        /* Another thread may fork meanwhile, and its child use this buffer again. So the old bytes are freed last. */
        struct buffer old = *buffer;
        if (old.bytes != NULL) {
            memcpy(bytes, old.bytes, old.size);
        }
        buffer->bytes = bytes;
        atomic_signal_fence(memory_order_release);
        buffer->capacity = capacity;
        buffer_release(&old);
    }
    buffer->size += size;
    return buffer->bytes + buffer->size - size;
}

void buffer_release(struct buffer *buffer)
{
    if (buffer->bytes != NULL) {
        memory_unmap(buffer->bytes, buffer->capacity);
    }
    *buffer = (struct buffer){0};
}

uint32_t pool_take(struct pool *pool, size_t item_size)
{
    ASSERT(runtime_lock_is_held());
    uint32_t index = pool->first_free;
    if (index != 0) {
        uint32_t *item = pool_at(pool, item_size, index);
        pool->first_free = *item;
        for (size_t word = 0; word < item_size / sizeof *item; word++) {
            item[word] = 0;
        }
        return index;
    }
    index = pool->last + 1;
    const uint32_t block = index >> POOL_BLOCK_SHIFT;
    if (block == POOL_BLOCKS) {
        return 0;
    }
    if (pool->blocks[block] == NULL) {
        pool->blocks[block] = memory_map(item_size * POOL_BLOCK_ITEMS);
    }
    if (pool->blocks[block] == NULL) {
        return 0;
    }
    pool->last = index;
    return index;
}

void pool_free(struct pool *pool, size_t item_size, uint32_t index)
{
    ASSERT(runtime_lock_is_held());
    *(uint32_t *)pool_at(pool, item_size, index) = pool->first_free;
    pool->first_free = index;
}

bool memory_reserve_at(uintptr_t address, size_t size)
{
    const int64_t got =
        sys_mmap(address, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE, -1);
    return got == (int64_t)address;
}

uintptr_t memory_reserve_near(uintptr_t address, size_t size)
{
    /* Heaps grow up from a program, and the stack down towards the libraries, so go below; where there is no room
     * below, as far above as can be. */
    const uintptr_t step = 16 * MEBIBYTE + page_ceil(size);
    const uintptr_t first =
        address > 2 * MEMORY_NEAR ? page_floor(address) - 384 * MEBIBYTE : page_floor(address) + MEMORY_NEAR - step;
    for (uintptr_t at = first; at + MEMORY_NEAR > address && at > 256 * MEBIBYTE; at -= step) {
        if (memory_reserve_at(at, size)) {
            return at;
        }
    }
    const int64_t anywhere = sys_mmap(0, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1);
    if (!sys_failed(anywhere) && (uintptr_t)anywhere - address + MEMORY_NEAR > 2 * MEMORY_NEAR) {
        memory_unmap((void *)anywhere, size);
        return 0;
    }
    return sys_failed(anywhere) ? 0 : (uintptr_t)anywhere;
}
