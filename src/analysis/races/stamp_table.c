#include "analysis/races/stamp_table.h"

#include "analysis/hashing.h"

#include <string.h>

enum { REGION_BITS = 10, RECENT_REGIONS = 1 << 12 };

struct keyed_stamp {
    uint64_t key;
    struct stamp stamp;
};

/* The keys that differ only in their lowest bits, rising. */
struct region {
    uint64_t number;
    uint32_t count;
    uint32_t room;
    struct keyed_stamp *stamps;
};

struct stamp_table {
    struct clocks *clocks;
    GHashTable *regions;
    struct region *recent[RECENT_REGIONS];
};

static void region_destroy(void *region)
{
    g_free(((struct region *)region)->stamps);
    g_free(region);
}

struct stamp_table *stamp_table_create(struct clocks *clocks)
{
    struct stamp_table *table = g_new0(struct stamp_table, 1);
    table->clocks = clocks;
    table->regions = g_hash_table_new_full(hash_number, g_int64_equal, region_destroy, NULL);
    return table;
}

void stamp_table_destroy(struct stamp_table *table)
{
    GHashTableIter regions;
    void *found = NULL;
    for (g_hash_table_iter_init(&regions, table->regions); g_hash_table_iter_next(&regions, &found, NULL);) {
        struct region *region = found;
        for (uint32_t i = 0; i < region->count; i++) {
            stamp_set(table->clocks, &region->stamps[i].stamp, (struct stamp){0});
        }
    }
    g_hash_table_unref(table->regions);
    g_free(table);
}

/* The cache's slot for the key, which then holds its region, or NULL if there is none. */
static struct region **find_region(struct stamp_table *table, uint64_t key)
{
    const uint64_t number = key >> REGION_BITS;
    struct region **recent = &table->recent[hash_number(&number) % RECENT_REGIONS];
    if (*recent == NULL || (*recent)->number != number) {
        *recent = g_hash_table_lookup(table->regions, &number);
    }
    return recent;
}

/* That of the first key which is not less. A new lock mostly lies after the others. */
static uint32_t position_of(const struct region *region, uint64_t key)
{
    uint32_t position = region->count;
    while (position != 0 && region->stamps[position - 1].key >= key) {
        position--;
    }
    return position;
}

static struct keyed_stamp *find_in(const struct region *region, uint64_t key)
{
    const uint32_t position = region != NULL ? position_of(region, key) : 0;
    return region != NULL && position < region->count && region->stamps[position].key == key ? &region->stamps[position]
                                                                                             : NULL;
}

struct stamp *stamp_table_find(struct stamp_table *table, uint64_t key)
{
    struct keyed_stamp *found = find_in(*find_region(table, key), key);
    return found != NULL ? &found->stamp : NULL;
}

struct stamp *stamp_table_get(struct stamp_table *table, uint64_t key)
{
    struct region **slot = find_region(table, key);
    if (*slot == NULL) {
        *slot = g_new(struct region, 1);
        **slot = (struct region){.number = key >> REGION_BITS, .room = 1, .stamps = g_new(struct keyed_stamp, 1)};
        g_hash_table_add(table->regions, *slot);
    }
    struct region *region = *slot;
    const uint32_t position = position_of(region, key);
    if (position == region->count || region->stamps[position].key != key) {
        if (region->count == region->room) {
            region->room = 2 * region->room + 1;
            region->stamps = g_renew(struct keyed_stamp, region->stamps, region->room);
        }
        struct keyed_stamp *added = &region->stamps[position];
        memmove(added + 1, added, (region->count++ - position) * sizeof *added);
        *added = (struct keyed_stamp){.key = key};
    }
    return &region->stamps[position].stamp;
}

void stamp_table_remove(struct stamp_table *table, uint64_t key)
{
    struct region **slot = find_region(table, key);
    struct region *region = *slot;
    struct keyed_stamp *found = find_in(region, key);
    if (found == NULL) {
        return;
    }
    stamp_set(table->clocks, &found->stamp, (struct stamp){0});
    memmove(found, found + 1, (size_t)(region->stamps + --region->count - found) * sizeof *found);
    if (region->count == 0) {
        *slot = NULL;
        g_hash_table_remove(table->regions, region);
    }
}
