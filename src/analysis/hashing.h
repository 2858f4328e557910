/* Hashes and keys for the tables that are consulted at every event. */
#ifndef ICHNAEA_ANALYSIS_HASHING_H
#define ICHNAEA_ANALYSIS_HASHING_H

#include "base/id_map.h"
#include "trace/model/event.h"

static inline uint32_t hash_pair(uint64_t first, uint64_t second)
{
    const uint64_t golden = UINT64_C(0x9e3779b97f4a7c15);
    uint64_t mixed = first * golden;
    mixed = (mixed ^ mixed >> 32 ^ second) * golden;
    return (uint32_t)(mixed >> 32);
}

/* For a GHashTable whose keys point to a uint64_t. GLib's own hash of one mixes its bits poorly. */
static inline unsigned hash_number(const void *key)
{
    return hash_pair(*(const uint64_t *)key, 0);
}

/* Never 0, and the same for exactly the events that touch one copy of an object: each forked process has its own. */
static inline uint64_t event_copy(const struct event *event)
{
    return id_pair(event->object->shared ? 0 : event->thread->space, event->object->index + 1);
}

#define PLACE_SLOTS (1U << 17)

/* Neighbouring offsets get neighbouring slots, so the places in one small object never evict each other. */
static inline uint32_t place_slot(uint64_t copy, uint32_t offset, uint32_t salt)
{
    return (hash_pair(copy, salt) + offset) % PLACE_SLOTS;
}

#endif
