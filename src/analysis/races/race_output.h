/* The output of `ichnaea races`. */
#ifndef ICHNAEA_ANALYSIS_RACES_RACE_OUTPUT_H
#define ICHNAEA_ANALYSIS_RACES_RACE_OUTPUT_H

#include "analysis/races/races.h"
#include "base/output.h"

void races_write_text(struct output *output, const struct race_results *results);
void races_write_json(struct output *output, const struct race_results *results);

/* "3 races: 1 collided, 2 unordered", for one or more. */
void races_append_total(GString *out, const struct race_results *results);

static inline const char *race_grade(const struct race *race)
{
    return race_has_collided(race) ? "collided" : "unordered";
}

#endif
