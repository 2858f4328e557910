/* The common access, served with nothing to spare: one operand within one line, touching at most one object. */
#ifndef ICHNAEA_RUNTIME_STUB_QUICK_H
#define ICHNAEA_RUNTIME_STUB_QUICK_H

#include "runtime/stub/site.h"

/* False, with nothing done, if this is not such an access. It logs exactly what access.c would. */
bool quick_run(struct thread *thread, struct site *site);

#endif
