#include "analysis/races/entry_list.h"

#include "analysis/hashing.h"
#include "base/compare.h"

#include <stdlib.h>

void entry_list_set_aside(struct entry_list *list, uint64_t mask)
{
    list->aside = mask & ~list->asked ? 0 : list->aside;
    list->asked |= mask;
    for (uint32_t i = list->aside; i < list->count; i++) {
        if ((list->entries[i].mask & list->asked) == 0) {
            const struct entry entry = list->entries[i];
            list->entries[i] = list->entries[list->aside];
            list->entries[list->aside++] = entry;
        }
    }
}

void entry_list_clear(struct entry_list *list, uint64_t mask)
{
    uint32_t kept = list->aside;
    for (uint32_t i = kept; i < list->count; i++) {
        list->entries[kept] = list->entries[i];
        list->entries[kept].mask &= ~mask;
        kept += list->entries[kept].mask != 0;
    }
    list->count = kept;
}

static bool is_same_site(const struct entry *entry, const struct entry *other)
{
    return entry->stack == other->stack && entry->moment.slot == other->moment.slot && entry->traits == other->traits;
}

/* Whether the entry is of the same instruction, and now stands for the new access too. If it cannot, it gives up that
 * access's bytes. */
static inline bool absorb(struct entry_list *list, uint32_t position, const struct entry *added, uint64_t horizon)
{
    struct entry *entry = &list->entries[position];
    if (!is_same_site(entry, added) || (position < list->aside && added->mask & list->asked)) {
        return false;
    }
    if ((entry->mask & ~added->mask) == 0 || entry->seq <= horizon) {
        entry->mask = added->mask;
        entry->seq = added->seq;
        entry->moment.epoch = added->moment.epoch;
        return true;
    }
    if (entry->moment.epoch == added->moment.epoch) {
        entry->mask |= added->mask;
        return true;
    }
    entry->mask &= ~added->mask;
    return false;
}

/* By slot, and then newest first. */
static int compare_entries(const void *first, const void *second)
{
    const struct entry *a = first;
    const struct entry *b = second;
    return a->moment.slot != b->moment.slot ? compare_numbers(a->moment.slot, b->moment.slot)
                                            : compare_numbers(b->seq, a->seq);
}

/* An access stands in for those that come before it: whatever races with them races with it too. */
static void drop_superseded(struct entry_list *list, const struct entry *added, const struct actor *actor)
{
    list->aside = 0;
    for (uint32_t i = 0; i < list->count; i++) {
        list->entries[i].mask &= actor_follows(actor, list->entries[i].moment) ? ~added->mask : UINT64_MAX;
    }
    entry_list_clear(list, 0);
    if (list->count <= list->room / 2) {
        return;
    }
    qsort(list->entries, list->count, sizeof *list->entries, compare_entries);
    uint64_t covered = 0;
    for (uint32_t i = 0; i < list->count; i++) {
        struct entry *entry = &list->entries[i];
        covered = i != 0 && entry[-1].moment.slot == entry->moment.slot ? covered : 0;
        entry->mask &= ~covered;
        covered |= entry->mask;
    }
    entry_list_clear(list, 0);
}

static void make_room(struct entry_list **list, const struct entry *added, const struct actor *actor)
{
    const uint32_t room = *list != NULL ? (*list)->room : 0;
    if (room >= SHORT_LIST) {
        drop_superseded(*list, added, actor);
    }
    const uint32_t count = *list != NULL ? (*list)->count : 0;
    if (count >= room / 2) {
        const uint32_t larger = MAX(2 * room, 1);
        *list = g_realloc(*list, sizeof **list + larger * sizeof(struct entry));
        **list = (struct entry_list){.count = count, .room = larger};
    }
}

void entry_list_add(struct entry_list **list, struct entry_hints *hints, const struct entry *entry,
                    const struct actor *actor, uint64_t horizon)
{
    const uint32_t count = *list != NULL ? (*list)->count : 0;
    uint32_t *hint = NULL;
    if (count > SHORT_LIST) {
        hint = &hints->positions[hash_pair((uintptr_t)list, id_pair(entry->stack, entry->moment.slot)) % ENTRY_HINTS];
        if (*hint < count && absorb(*list, *hint, entry, horizon)) {
            return;
        }
    }
    for (uint32_t i = count; hint == NULL && i-- > 0;) {
        if (absorb(*list, i, entry, horizon)) {
            return;
        }
    }
    if (*list == NULL || count == (*list)->room) {
        make_room(list, entry, actor);
    }
    if (hint != NULL) {
        *hint = (*list)->count;
    }
    (*list)->entries[(*list)->count++] = *entry;
}
