/* The output of `ichnaea races`. */
#ifndef ICHNAEA_ANALYSIS_RACES_RACE_OUTPUT_H
#define ICHNAEA_ANALYSIS_RACES_RACE_OUTPUT_H

#include "analysis/races/races.h"
#include "base/output.h"

void races_write_text(struct output *output, const struct race_results *results);
void races_write_json(struct output *output, const struct race_results *results);

/* A new array of arrays of struct race. The races in one differ only in their field, and are shown as one. */
GPtrArray *races_group(const struct race_results *results);
/* "collided: stats.hits, stats.misses (3 times)", for such a group. */
void race_append_heading(GString *out, const GPtrArray *group, bool colour);
/* Indented lines that say why the two accesses are a race. */
void race_append_grounds(GString *out, const struct race_results *results, const struct race *race);

/* "3 races: 1 collided, 2 unordered", for one or more. */
void races_append_total(GString *out, const struct race_results *results);

static inline const char *race_grade(const struct race *race)
{
    return race_has_collided(race) ? "collided" : "unordered";
}

#endif
