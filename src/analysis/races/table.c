#include "analysis/races/table.h"

#include "analysis/hashing.h"

enum { RECENT_RACES = 1 << 10 };

/* A conflict within one field. */
struct recent_race {
    const struct object *object;
    uint64_t bytes;
    uint64_t stacks;
    struct race *race;
};

struct race_table {
    struct field_map *fields;
    struct traits *traits;
    struct event_reader *selector;
    GPtrArray *list;
    GHashTable *set;
    struct recent_race recent[RECENT_RACES];
};

static unsigned race_hash(const void *key)
{
    const struct race *race = key;
    return hash_pair((uintptr_t)race->field, id_pair(race->lines[0], race->lines[1]));
}

static int race_equal(const void *first, const void *second)
{
    const struct race *a = first;
    const struct race *b = second;
    return a->field == b->field && a->lines[0] == b->lines[0] && a->lines[1] == b->lines[1];
}

struct race_table *race_table_create(struct field_map *fields, struct traits *traits, struct event_reader *selector)
{
    struct race_table *table = g_new(struct race_table, 1);
    *table = (struct race_table){.fields = fields,
                                 .traits = traits,
                                 .selector = selector,
                                 .list = g_ptr_array_new_with_free_func(g_free),
                                 .set = g_hash_table_new(race_hash, race_equal)};
    return table;
}

void race_table_destroy(struct race_table *table)
{
    g_hash_table_unref(table->set);
    g_ptr_array_unref(table->list);
    g_free(table);
}

static struct race *find_race(struct race_table *table, const struct field *field, const struct stack *first,
                              const struct stack *second)
{
    const uint32_t one = traits_line(table->traits, first);
    const uint32_t other = traits_line(table->traits, second);
    struct race key;
    key.field = field;
    key.lines[0] = MIN(one, other);
    key.lines[1] = MAX(one, other);
    struct race *race = g_hash_table_lookup(table->set, &key);
    if (race == NULL) {
        race = g_new(struct race, 1);
        *race = (struct race){.field = field, .lines = {key.lines[0], key.lines[1]}};
        g_ptr_array_add(table->list, race);
        g_hash_table_add(table->set, race);
    }
    return race;
}

static void add_case(struct race *race, const struct conflict *conflict, uint32_t offset)
{
    const bool is_counted = race->newest_second == conflict->second.seq;
    if (race->object == NULL || conflict->evidence > race->evidence) {
        race->evidence = conflict->evidence;
        race->object = conflict->event->object;
        race->offset = offset;
        race->first = conflict->first;
        race->second = conflict->second;
    }
    *(conflict->evidence == EVIDENCE_HELD ? &race->held : &race->unordered) += !is_counted;
    race->newest_first = MAX(race->newest_first, conflict->first.seq);
    race->newest_second = conflict->second.seq;
}

void race_table_add(struct race_table *table, const struct conflict *conflict)
{
    const uint64_t bytes = id_pair(conflict->bytes.offset, conflict->bytes.size);
    const uint64_t stacks = id_pair(conflict->first.stack->index, conflict->second.stack->index);
    struct recent_race *recent = &table->recent[hash_pair(bytes, stacks) % RECENT_RACES];
    if (recent->object == conflict->event->object && recent->bytes == bytes && recent->stacks == stacks) {
        add_case(recent->race, conflict, conflict->bytes.offset);
        return;
    }
    /* The values of the whole access tell which bitfield it changed. */
    struct event part = *conflict->event;
    if (!event_is_access(&part) || part.offset != conflict->bytes.offset || part.size != conflict->bytes.size) {
        part = (struct event){.seq = part.seq, .thread = part.thread, .stack = part.stack, .object = part.object};
        part.offset = conflict->bytes.offset;
        part.size = conflict->bytes.size;
    }
    const struct field_set *fields = field_map_lookup(table->fields, &part);
    for (uint32_t i = 0; i < fields->count; i++) {
        const struct touched_field *touched = &fields->fields[i];
        if (fields->count > 1) {
            const bool is_inside = !touched->has_no_offset && touched->offset > conflict->bytes.offset;
            part.offset = is_inside ? touched->offset : conflict->bytes.offset;
            part.size = touched->has_no_offset ? conflict->bytes.size : 1;
            part.kept = 0;
        }
        if (event_reader_selects(table->selector, &part)) {
            struct race *race = find_race(table, touched->field, conflict->first.stack, conflict->second.stack);
            add_case(race, conflict, part.offset);
            if (fields->count == 1 && !fields->has_bitfields) {
                *recent = (struct recent_race){part.object, bytes, stacks, race};
            }
        }
    }
}

void race_table_add_lost(struct race_table *table, const struct lost_update *update)
{
    const struct stack *lost = update->lost.stack != NULL ? update->lost.stack : update->overwrite.stack;
    struct race *race = find_race(table, update->field, lost, update->overwrite.stack);
    race->lost += update->count;
    if (race->update == NULL) {
        race->evidence = EVIDENCE_LOST_UPDATE;
        race->update = update;
        race->object = update->object;
        race->offset = update->offset;
        race->first = (struct race_access){update->lost.seq, lost, TRAIT_STORES};
        race->second = (struct race_access){update->overwrite.seq, update->overwrite.stack, TRAIT_STORES};
    }
}

const GPtrArray *race_table_list(const struct race_table *table)
{
    return table->list;
}
