/* The requests of include/ichnaea.h. */
#ifndef ICHNAEA_RUNTIME_PROCESS_API_H
#define ICHNAEA_RUNTIME_PROCESS_API_H

#include "runtime/code/site.h"
#include "runtime/signal/actions.h"

/* What ichnaea.h calls. A thread that is stopped before api_entered must start it again. */
extern const char api_enter[], api_entered[];

/* The action behind api_enter. It returns to the caller. */
void api_run(struct thread *thread, struct site *site);

#endif
