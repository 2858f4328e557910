#include "analysis/races/entry_list.h"

#include "analysis/hashing.h"

#include <stdlib.h>

void entry_list_clear(struct entry_list *list, uint64_t mask)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < list->count; i++) {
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

/* Whether the entry now stands for the new access too. If not, it gives up that access's bytes. */
static bool absorb(struct entry *entry, const struct entry *added, uint64_t horizon)
{
    if ((entry->mask & ~added->mask) == 0 || entry->seq <= horizon) {
        *entry = *added;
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
    return a->moment.slot != b->moment.slot ? (a->moment.slot > b->moment.slot) - (a->moment.slot < b->moment.slot)
                                            : (a->seq < b->seq) - (a->seq > b->seq);
}

/* An access stands in for those that come before it: whatever races with them races with it too. */
static void drop_superseded(struct entry_list *list, const struct entry *added, const struct actor *actor)
{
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
        **list = (struct entry_list){count, larger};
    }
}

void entry_list_add(struct entry_list **list, struct entry_hints *hints, const struct entry *entry,
                    const struct actor *actor, uint64_t horizon)
{
    const uint32_t count = *list != NULL ? (*list)->count : 0;
    uint32_t *hint = NULL;
    if (count > SHORT_LIST) {
        hint = &hints->positions[hash_pair((uintptr_t)list, pack_pair(entry->stack, entry->moment.slot)) % ENTRY_HINTS];
        if (*hint < count && is_same_site(&(*list)->entries[*hint], entry) &&
            absorb(&(*list)->entries[*hint], entry, horizon)) {
            return;
        }
    }
    for (uint32_t i = count; hint == NULL && i-- > 0;) {
        if (is_same_site(&(*list)->entries[i], entry) && absorb(&(*list)->entries[i], entry, horizon)) {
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
