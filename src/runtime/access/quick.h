/* The fast path for the common access: one operand within one line, touching at most one object. */
#ifndef ICHNAEA_RUNTIME_ACCESS_QUICK_H
#define ICHNAEA_RUNTIME_ACCESS_QUICK_H

#include "runtime/code/site.h"

/* An action that logs exactly what access_run_any would, and hands it any other access. NULL if the instruction is of
 * another kind. */
site_action *quick_action(const struct instruction *instruction);

#endif
