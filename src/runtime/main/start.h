/* Starting the runtime in a process, in the order in which the steps are needed. */
#ifndef ICHNAEA_RUNTIME_MAIN_START_H
#define ICHNAEA_RUNTIME_MAIN_START_H

#include "runtime/signal/actions.h"

/* All of the steps, for a new program with that environment. */
void start_if_preloaded(char **environment);

/* Where the recorder points a new program into which it has injected the runtime. It calls start_injected on a stack of
 * its own, and goes on at the address that this returns. */
extern const char exec_entry[];
uintptr_t start_injected(void);

/* Gives the calling thread its block, which is marked as being inside the runtime. NULL if there is no memory. */
struct thread *start_space(void);

#endif
