/* A hash table from non-zero keys to pointers. Readers take no lock; an outgrown array is never freed, since they may
 * still use it. */
#ifndef ICHNAEA_RUNTIME_BASE_TABLE_H
#define ICHNAEA_RUNTIME_BASE_TABLE_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct table_slot {
    _Atomic uint64_t key;
    void *_Atomic value;
};

struct table_array {
    uint64_t mask;
    uint64_t used;
    struct table_slot slots[];
};

struct table {
    struct table_array *_Atomic array;
};

static inline uint64_t hash_mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 32;
}

static inline struct table_slot *table_slot_for(struct table_array *array, uint64_t key)
{
    for (uint64_t at = hash_mix(0, key);; at++) {
        struct table_slot *slot = &array->slots[at & array->mask];
        const uint64_t found = slot->key;
        if (found == key || found == 0) {
            return slot;
        }
    }
}

static inline void *table_get(const struct table *table, uint64_t key)
{
    struct table_array *array = table->array;
    if (array == NULL) {
        return NULL;
    }
    const struct table_slot *slot = table_slot_for(array, key);
    return slot->key == key ? slot->value : NULL;
}

/* A NULL value removes the key. False if there is no memory. */
bool table_put(struct table *table, uint64_t key, void *value);

/* Removes the keys from `first` up to, and not with, `end`. */
void table_remove_range(struct table *table, uint64_t first, uint64_t end);

static inline void table_clear(struct table *table)
{
    table_remove_range(table, 0, UINT64_MAX);
}

#endif
