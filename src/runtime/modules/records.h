/* The records that name this space's modules in the trace. Needs the runtime lock and an open guard. */
#ifndef ICHNAEA_RUNTIME_MODULES_RECORDS_H
#define ICHNAEA_RUNTIME_MODULES_RECORDS_H

#include "runtime/base/module.h"
#include "runtime/base/thread.h"

void module_announce(struct thread *thread, struct module *module);

#endif
