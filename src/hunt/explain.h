/* From the kind of failure to the value or the misuse that caused it. */
#ifndef ICHNAEA_HUNT_EXPLAIN_H
#define ICHNAEA_HUNT_EXPLAIN_H

#include "hunt/finding.h"

/* Whether the allocator aborted or faulted, so that it is its own memory which is damaged. */
bool failure_is_in_allocator(struct code *code, const struct failure *failure);

/* Whether some value can be followed back from the failure. If not, `*reason` is a sentence. */
bool failure_has_lead(const struct failure *failure, const char **reason);

void explain_by_values(struct inquiry *inquiry, struct finding *finding);

#endif
