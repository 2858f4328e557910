/* The runtime's own memory. All of it starts zero-filled; when there is none, callers get NULL or 0. */
#ifndef ICHNAEA_RUNTIME_BASE_MEMORY_H
#define ICHNAEA_RUNTIME_BASE_MEMORY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* For static data of half a page or more. It is linked behind the rest, so that the small variables share a few pages:
 * after a fork, each page that is written is copied in both processes. */
#define LARGE_STATIC __attribute__((section(".bss.large")))

/* A place for `size` bytes far from the program's mappings, whose holes it may mean to fill. Only a hint. */
uintptr_t memory_far_address(size_t size);

void *memory_map(size_t size);
void memory_unmap(void *start, size_t size);

#define MEBIBYTE ((uintptr_t)1 << 20)
/* A distance that a 32-bit displacement spans, with room for the sizes of what lies at each end. */
#define MEMORY_NEAR (1900 * MEBIBYTE)

/* These take address space, with no access to it: at that very place if it is free, or at a free place within
 * MEMORY_NEAR of `address` that is out of the way of heap and stack. */
bool memory_reserve_at(uintptr_t address, size_t size);
uintptr_t memory_reserve_near(uintptr_t address, size_t size);

/* Never freed, and aligned to 16 bytes. */
void *memory_take(size_t size);

/* A growing array that one thread uses. Growing moves it. */
struct buffer {
    uint8_t *bytes;
    size_t size;
    size_t capacity;
};

/* Adds `size` bytes, which are not cleared, and returns them. */
void *buffer_extend(struct buffer *buffer, size_t size);
void buffer_release(struct buffer *buffer);

/* buffer_extend for a hot path, and a size that is not 0. */
static inline void *buffer_append(struct buffer *buffer, size_t size)
{
    if (__builtin_expect(size > buffer->capacity - buffer->size, 0)) {
        return buffer_extend(buffer, size);
    }
    buffer->size += size;
    return buffer->bytes + buffer->size - size;
}

#define POOL_BLOCK_SHIFT 14U
#define POOL_BLOCK_ITEMS (1U << POOL_BLOCK_SHIFT)
#define POOL_BLOCKS 4096U

/* Items of one size, named by indexes from 1. A freed item stays an item, so readers without a lock cannot fault;
 * its first four bytes link the free list. Changes need the runtime lock. */
struct pool {
    uint32_t last;
    uint32_t first_free;
    uint8_t *blocks[POOL_BLOCKS];
};

uint32_t pool_take(struct pool *pool, size_t item_size);
void pool_free(struct pool *pool, size_t item_size, uint32_t index);

static inline void *pool_at(const struct pool *pool, size_t item_size, uint32_t index)
{
    return pool->blocks[index >> POOL_BLOCK_SHIFT] + (index & (POOL_BLOCK_ITEMS - 1)) * item_size;
}

#endif
