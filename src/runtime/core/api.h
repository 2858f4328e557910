/* The requests of include/ichnaea.h. */
#ifndef ICHNAEA_RUNTIME_CORE_API_H
#define ICHNAEA_RUNTIME_CORE_API_H

#include "runtime/stub/site.h"

/* The action behind api_enter. It returns to the caller. */
void api_run(struct thread *thread, struct site *site);

#endif
