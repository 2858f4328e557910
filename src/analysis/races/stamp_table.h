/* A stamp for each key. Keys are mostly addresses, and those that lie close together are kept together, so a million
 * locks cost few cache misses and little memory. */
#ifndef ICHNAEA_ANALYSIS_RACES_STAMP_TABLE_H
#define ICHNAEA_ANALYSIS_RACES_STAMP_TABLE_H

#include "analysis/races/clocks.h"

struct stamp_table;

struct stamp_table *stamp_table_create(struct clocks *clocks);
void stamp_table_destroy(struct stamp_table *table);

/* Both results last until the table next gains or loses a key. The first may be NULL; a new stamp is all zeros. */
struct stamp *stamp_table_find(struct stamp_table *table, uint64_t key);
struct stamp *stamp_table_get(struct stamp_table *table, uint64_t key);

void stamp_table_remove(struct stamp_table *table, uint64_t key);

#endif
