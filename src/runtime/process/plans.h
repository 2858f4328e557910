/* Asking the recorder what it wants in a module, and doing it. */
#ifndef ICHNAEA_RUNTIME_PROCESS_PLANS_H
#define ICHNAEA_RUNTIME_PROCESS_PLANS_H

#include "runtime/base/module.h"
#include "runtime/signal/actions.h"

/* Asks without waiting, so that the recorder can work on many modules in a row. */
void plan_request(const struct module *module);

/* Waits for the answer if it is to have a description. NULL if it has none. The runtime lock is best not held. */
const struct description *plan_await_description(const struct module *module);

/* Waits for the answer, then carries it out. The guard is open, and the runtime lock is best not held. */
void plan_apply(struct thread *thread, struct module *module);

/* The module is being unloaded. Needs the runtime lock. */
void plan_withdraw(const struct module *module);

#endif
