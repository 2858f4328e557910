/* For the actions that the program calls as functions: the annotations' and the allocator wrappers'. */
#ifndef ICHNAEA_RUNTIME_WATCH_CALLER_H
#define ICHNAEA_RUNTIME_WATCH_CALLER_H

#include "runtime/signal/actions.h"

/* Ends the action, with its result in rax. Closes the guard. */
void return_to_caller(struct thread *thread);

#endif
