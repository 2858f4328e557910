/* What --writes, --changes, --ignore and --break make of an access. The guard is open. */
#ifndef ICHNAEA_RUNTIME_OBJECTS_ACCESS_FILTER_H
#define ICHNAEA_RUNTIME_OBJECTS_ACCESS_FILTER_H

#include "runtime/objects/access.h"

/* The access's flags as the options would have them, or 0 if it leaves no record. */
uint16_t access_filtered_flags(const struct access *access);

#endif
