/* --count: a counter in the trace for each object and stack, in place of events. */
#ifndef ICHNAEA_RUNTIME_OBJECTS_COUNTS_H
#define ICHNAEA_RUNTIME_OBJECTS_COUNTS_H

#include "runtime/objects/access.h"

void counts_add(const struct access *access);

/* Call when the trace goes. */
void counts_clear(void);

#endif
