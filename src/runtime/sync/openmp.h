/* The order within OpenMP's teams, from the entry points of GCC's runtime. The rules are those of order.h. */
#ifndef ICHNAEA_RUNTIME_SYNC_OPENMP_H
#define ICHNAEA_RUNTIME_SYNC_OPENMP_H

#include "runtime/base/module.h"
#include "runtime/base/thread.h"
#include "runtime/sync/roles.h"

/* The module has a function with that role there. Needs the runtime lock. */
void openmp_note_function(const struct module *module, enum role role, uintptr_t address);

/* The thread is at the first instruction of such a function. */
void openmp_enter(struct thread *thread, enum role role, uintptr_t function);

#endif
