/* Printing what races/races.h finds for `report`, as sentences and as JSON. */
#ifndef ICHNAEA_ANALYSIS_FINDINGS_H
#define ICHNAEA_ANALYSIS_FINDINGS_H

#include "analysis/tally.h"

/* One sentence each, with no newline; safe for a terminal. */
void shared_field_append_text(GString *out, const struct shared_field *shared);
void lost_update_append_text(GString *out, const struct lost_update *update);

/* A paragraph for each sort of finding that there is. */
void findings_append_text(GString *out, const struct tally *tally, bool colour);
/* The members "shared_fields" and "lost_updates" of an open object. */
void findings_append_json(GString *out, const struct tally *tally);

#endif
