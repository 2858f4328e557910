#include "base/id_map.h"

#include <glib.h>
#include <sys/auxv.h>

static uint64_t random_odd_number(void)
{
    uint64_t seed = 0;
    memcpy(&seed, GSIZE_TO_POINTER(getauxval(AT_RANDOM)), sizeof seed);
    return (seed * UINT64_C(0x9e3779b97f4a7c15)) | 1;
}

static void grow(struct id_map *map)
{
    const size_t old_size = map->entries == NULL ? 0 : map->mask + 1;
    const size_t size = MAX(32, 2 * old_size);
    struct id_entry *old = map->entries;
    map->entries = g_new0(struct id_entry, size);
    map->mask = size - 1;
    map->multiplier = random_odd_number();
    for (size_t i = 0; i < old_size; i++) {
        if (old[i].value != NULL) {
            *id_map_entry(map, old[i].key) = old[i];
        }
    }
    g_free(old);
}

void id_map_put(struct id_map *map, uint64_t key, void *value)
{
    if (map->entries == NULL || 2 * map->count >= map->mask) {
        grow(map);
    }
    struct id_entry *entry = id_map_entry(map, key);
    map->count += entry->value == NULL;
    *entry = (struct id_entry){.key = key, .value = value};
}

void id_map_deinit(struct id_map *map, void (*destroy)(void *value))
{
    for (size_t i = 0; destroy != NULL && map->entries != NULL && i <= map->mask; i++) {
        if (map->entries[i].value != NULL) {
            destroy(map->entries[i].value);
        }
    }
    g_free(map->entries);
    *map = (struct id_map){0};
}
