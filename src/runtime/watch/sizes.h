/*
 * The size of every live block, by its address: a shadow byte for each 8 bytes, read and written without a lock,
 * also from the wrappers.
 *
 * A block's first shadow byte is its size, or SIZES_LONG. Then the size follows in seven-bit digits, in shadow bytes
 * that are also the block's own. Digits have their top bit set, so that none is taken for the start of a block.
 */
#ifndef ICHNAEA_RUNTIME_WATCH_SIZES_H
#define ICHNAEA_RUNTIME_WATCH_SIZES_H

#include "runtime/arch/sys.h"
#include "runtime/signal/actions.h"

#include <stdatomic.h>

#define SIZES_GRAIN 8U
#define SIZES_LEAF_SHIFT 26U
#define SIZES_LONG 127U
#define SIZES_DIGITS 7U

extern uint8_t *_Atomic *sizes_leaves;

/* Call sizes_start before anything else here. Each is false if there is no memory. */
bool sizes_start(void);
bool sizes_add_leaf(uintptr_t address);

static inline uint8_t *sizes_shadow(uintptr_t address)
{
    if (unlikely((address & (-USER_ADDRESS_END | (SIZES_GRAIN - 1))) != 0)) {
        return NULL;
    }
    uint8_t *leaf = atomic_load_explicit(&sizes_leaves[address >> SIZES_LEAF_SHIFT], memory_order_acquire);
    return leaf != NULL ? leaf + address % ((uintptr_t)1 << SIZES_LEAF_SHIFT) / SIZES_GRAIN : NULL;
}

static inline void sizes_note(uintptr_t address, size_t size)
{
    uint8_t *shadow = sizes_shadow(address);
    if (unlikely(shadow == NULL) && (!sizes_add_leaf(address) || (shadow = sizes_shadow(address)) == NULL)) {
        return;
    }
    shadow[0] = (uint8_t)min_u64(size, SIZES_LONG);
    if (size >= SIZES_LONG) {
        unsigned digit = 1;
        for (; size != 0 && digit <= SIZES_DIGITS; digit++, size >>= 7) {
            shadow[digit] = (uint8_t)(size | 0x80U);
        }
        shadow[digit] = 0;
    }
}

static inline size_t sizes_read(const uint8_t *shadow)
{
    if (shadow[0] != SIZES_LONG) {
        return shadow[0] < SIZES_LONG ? shadow[0] : 0;
    }
    size_t size = 0;
    for (unsigned digit = 0; digit < SIZES_DIGITS && shadow[digit + 1] > SIZES_LONG; digit++) {
        size |= (size_t)(shadow[digit + 1] & SIZES_LONG) << 7 * digit;
    }
    return size;
}

/* 0 if no block is known to start there. */
static inline size_t sizes_find(uintptr_t address)
{
    const uint8_t *shadow = sizes_shadow(address);
    return shadow != NULL ? sizes_read(shadow) : 0;
}

/* The same, and forgets it. */
static inline size_t sizes_take(uintptr_t address)
{
    uint8_t *shadow = sizes_shadow(address);
    const size_t size = shadow != NULL ? sizes_read(shadow) : 0;
    if (size != 0) {
        shadow[0] = 0;
    }
    return size;
}

void sizes_clear(void);

#endif
