/* The races found so far: one for each field and pair of source lines. */
#ifndef ICHNAEA_ANALYSIS_RACES_TABLE_H
#define ICHNAEA_ANALYSIS_RACES_TABLE_H

#include "analysis/races/meant_bytes.h"
#include "analysis/races/stale_stores.h"
#include "trace/query/reader.h"

/* Each is stronger than the one before it. */
enum evidence { EVIDENCE_UNORDERED, EVIDENCE_HELD, EVIDENCE_LOST_UPDATE };

/* The first event from `seq` on that has that event's thread and stack, and touches the race's byte. */
struct race_access {
    uint64_t seq;
    const struct stack *stack;
    unsigned traits;
};

/* Its accesses are those of the first case with the strongest evidence. */
struct race {
    const struct field *field;
    uint32_t lines[2]; /* from traits_line, rising */
    enum evidence evidence;
    uint64_t unordered; /* these three count cases */
    uint64_t held;
    uint64_t lost;
    const struct object *object;
    uint32_t offset;
    struct race_access first;
    struct race_access second;
    const struct lost_update *update; /* for EVIDENCE_LOST_UPDATE */
    uint64_t newest_first;            /* the seq of the latest case's first access */
    uint64_t newest_second;
};

/* Two accesses of different threads to the same bytes, of which one stores and one is not atomic. */
struct conflict {
    enum evidence evidence;
    struct race_access first;
    struct race_access second;
    const struct event *event; /* the second */
    struct byte_range bytes;
};

struct race_table;

/* It takes only what `selector` selects. */
struct race_table *race_table_create(struct field_map *fields, struct traits *traits, struct event_reader *selector);
void race_table_destroy(struct race_table *table);

void race_table_add(struct race_table *table, const struct conflict *conflict);
/* The update must outlive the table. */
void race_table_add_lost(struct race_table *table, const struct lost_update *update);

/* Of struct race, in order of first occurrence. */
const GPtrArray *race_table_list(const struct race_table *table);

static inline bool race_has_collided(const struct race *race)
{
    return race->evidence != EVIDENCE_UNORDERED;
}

/* Of the cases that have its grade. One collision may show in both ways. */
static inline uint64_t race_count(const struct race *race)
{
    return race_has_collided(race) ? MAX(race->held, race->lost) : race->unordered;
}

#endif
