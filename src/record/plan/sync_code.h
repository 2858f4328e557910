/* The functions of a module that --locks follows. */
#ifndef ICHNAEA_RECORD_PLAN_SYNC_CODE_H
#define ICHNAEA_RECORD_PLAN_SYNC_CODE_H

#include "record/plan/known_module.h"

/* Appends a PLAN_SYNC plan_item for each. The trace gets a notice if the module synchronises in a way that is unseen.
 */
void sync_code_find(struct trace_header *trace, const struct known_module *module, GArray *items);

#endif
