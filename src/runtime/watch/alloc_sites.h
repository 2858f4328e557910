/* Whether an allocation happens under the SITE of an --alloc. Most do not, and must leave nothing in the trace. */
#ifndef ICHNAEA_RUNTIME_WATCH_ALLOC_SITES_H
#define ICHNAEA_RUNTIME_WATCH_ALLOC_SITES_H

#include "format/plan.h"
#include "runtime/base/thread.h"

/* The innermost site on the stack of the instruction at `pc`, or NULL. The guard is open. */
const struct plan_item *alloc_site_find(struct thread *thread, uintptr_t pc);

#endif
