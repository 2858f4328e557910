/* The one analysis of what threads did to each other, which `races`, `report` and the viewer read. docs/races.md gives
 * its rules. */
#ifndef ICHNAEA_ANALYSIS_RACES_RACES_H
#define ICHNAEA_ANALYSIS_RACES_RACES_H

#include "analysis/races/origins.h"
#include "analysis/races/shared_fields.h"
#include "analysis/races/stalls.h"

struct race_results {
    struct trace *trace;
    GPtrArray *races;               /* struct race: those that collided, and then the rest */
    GPtrArray *lost_updates;        /* struct lost_update, one for each field and store */
    const GPtrArray *shared_fields; /* struct shared_field */
    const struct order *order;      /* NULL without --locks */
    struct origins *origins;
    struct traits *traits;

    uint64_t accesses;    /* that were selected */
    uint64_t beside_gaps; /* of those, how many lie where records may be missing */
    bool has_go;
    uint64_t last_found_seq; /* of a SYNC_FOUND, or 0 */
    uint64_t first_lost_seq; /* of a SYNC_LOST, or 0 */
    unsigned explained;      /* races that were dropped, as a lock that was found later orders their lines */
    struct stall_counts stalls;
};

struct races;

/* Only the filter's objects, fields and range count, since its other parts would hide a race's steps. */
struct races *races_create(struct trace *trace, struct field_map *fields, const struct event_filter *filter);
void races_destroy(struct races *races);

/* Whether the events that pass the filter are all that the analysis needs. */
bool races_can_share_pass(const struct trace *trace, const struct event_filter *filter);

/* Either give it those events, in order, or have it read the trace itself. `fields` are an access's, or NULL. */
void races_add(struct races *races, const struct event *event, const struct field_set *fields);
void races_read_trace(struct races *races);

/* Call once, after the last event. The results last as long as `races`. */
const struct race_results *races_finish(struct races *races);

#endif
