/* The result of a hunt, for people and for programs. */
#ifndef ICHNAEA_HUNT_FINDING_OUTPUT_H
#define ICHNAEA_HUNT_FINDING_OUTPUT_H

#include "hunt/finding.h"

/* What follows the sentence on the failure. `line_seqs` is NULL, or an array of uint64_t that clears new elements. It
 * gets the seq of each line of `out` that shows an event, at that line's number. */
void finding_append_text(GString *out, struct inquiry *inquiry, const struct finding *finding, bool colour,
                         GArray *line_seqs);

/* Appends members to an open object. */
void finding_append_json(GString *out, struct inquiry *inquiry, const struct finding *finding);

#endif
