/* Which stale stores lost an update, and which of those prove a race. docs/races.md gives the rules. */
#ifndef ICHNAEA_ANALYSIS_RACES_LOST_UPDATES_H
#define ICHNAEA_ANALYSIS_RACES_LOST_UPDATES_H

#include "analysis/races/stale_stores.h"

/* A new array that owns a struct lost_update for each struct stale_store that is one. It reads the recorded binaries.
 */
GPtrArray *lost_updates_judge(struct trace *trace, const GPtrArray *stale_stores, struct traits *traits);

/* A new array that owns one for each field and store, as `report` lists them. One that is proof stands for the rest. */
GPtrArray *lost_updates_by_store(const GPtrArray *updates);

#endif
