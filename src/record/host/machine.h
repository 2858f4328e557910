/* What recording needs of the processor and the kernel. Each check tries the facility, and its error has the remedy. */
#ifndef ICHNAEA_RECORD_HOST_MACHINE_H
#define ICHNAEA_RECORD_HOST_MACHINE_H

#include "base/error.h"
#include "format/header.h"

bool machine_has_pkeys(GError **error);
bool machine_has_dispatch(GError **error);
bool machine_has_fsgsbase(GError **error);
bool machine_can_patch(GError **error);
bool machine_can_reserve(GError **error);
bool machine_can_attach(GError **error);
bool machine_can_trace_children(GError **error);

/* Refuses a machine that cannot record as configured, and turns BACKEND_AUTO into a backend. */
bool machine_choose_backend(struct trace_config *config, GError **error);

#endif
