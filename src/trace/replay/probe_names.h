/* Names for the arguments of glibc's and libstdc++'s probes, which their notes do not carry. */
#ifndef ICHNAEA_TRACE_REPLAY_PROBE_NAMES_H
#define ICHNAEA_TRACE_REPLAY_PROBE_NAMES_H

#include "trace/model/entities.h"

/* Gives a known probe its parameters. These probes are no stable interface, so the names apply only to an event that
 * has just that many arguments. */
void probe_name_parameters(struct point *point, struct arena *arena);

#endif
