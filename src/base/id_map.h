/* From 64-bit keys to pointers. It exists beside GHashTable because a lookup for each event must inline.
 * An all-zero map is empty. */
#ifndef ICHNAEA_BASE_ID_MAP_H
#define ICHNAEA_BASE_ID_MAP_H

#include <stddef.h>
#include <stdint.h>

struct id_entry {
    uint64_t key;
    void *value;
};

struct id_map {
    struct id_entry *entries;
    size_t mask;
    size_t count;
    uint64_t multiplier; /* random, so that a hostile trace cannot choose keys that collide */
};

static inline struct id_entry *id_map_entry(const struct id_map *map, uint64_t key)
{
    /* Four consecutive ids share a cache line. */
    const uint64_t mixed = (key >> 2) * map->multiplier;
    size_t slot = (((mixed ^ mixed >> 32) * map->multiplier) >> 32 << 2 | (key & 3)) & map->mask;
    while (map->entries[slot].key != key && map->entries[slot].value != NULL) {
        slot = (slot + 1) & map->mask;
    }
    return &map->entries[slot];
}

static inline void *id_map_get(const struct id_map *map, uint64_t key)
{
    return map->entries == NULL ? NULL : id_map_entry(map, key)->value;
}

static inline uint64_t id_pair(uint32_t high, uint32_t low)
{
    return (uint64_t)high << 32 | low;
}

/* `value` is not NULL. */
void id_map_put(struct id_map *map, uint64_t key, void *value);

/* `destroy`, which may be NULL, gets each value. The map is empty afterwards. */
void id_map_deinit(struct id_map *map, void (*destroy)(void *value));

#endif
