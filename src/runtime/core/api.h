/* The requests of include/ichnaea.h. */
#ifndef ICHNAEA_RUNTIME_CORE_API_H
#define ICHNAEA_RUNTIME_CORE_API_H

#include "runtime/stub/site.h"

/* The action behind api_enter. It returns to the caller. */
void api_run(struct thread *thread, struct site *site);

/* Ends an action that the program called as a function, with its result in rax. Closes the guard. */
void api_return_to_caller(struct thread *thread);

#endif
