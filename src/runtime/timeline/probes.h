/* --probe: SystemTap probes, whose arguments the recorder has parsed. The guard is open. */
#ifndef ICHNAEA_RUNTIME_TIMELINE_PROBES_H
#define ICHNAEA_RUNTIME_TIMELINE_PROBES_H

#include "runtime/timeline/points.h"
#include "runtime/unwind/modules.h"

/* These two raise and lower the semaphores, and need the runtime lock. */
void probe_arm(const struct module *module, const struct plan_item *item);
void probes_withdraw(struct point *point);

void probes_fire(struct thread *thread, const struct point *point);

#endif
