/* The numbers in each row of a report. */
#ifndef ICHNAEA_ANALYSIS_COUNTS_H
#define ICHNAEA_ANALYSIS_COUNTS_H

#include "analysis/tally.h"

/* The first four are indexed by event kind. */
enum { COUNT_OTHER = EVENT_UNSEEN + 1, COUNT_COLUMNS };

struct counts {
    uint64_t of[COUNT_COLUMNS];
};

void counts_add(struct counts *counts, const struct tally_entry *entry);
uint64_t counts_total(const struct counts *counts);
/* For sorting the busiest first. */
int counts_compare(const struct counts *first, const struct counts *second);

/* Columns as wide as `totals` needs. Reads and writes always have one, and the others only if there are any. */
void counts_append_heading(GString *out, const struct counts *totals);
void counts_append_text(GString *out, const struct counts *counts, const struct counts *totals);
/* Members of an open object. */
void counts_append_json(GString *out, const struct counts *counts);

#endif
