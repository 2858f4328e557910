/* Asking for this process to detach. main/detach.h does it. */
#ifndef ICHNAEA_RUNTIME_PROCESS_DETACH_REQUEST_H
#define ICHNAEA_RUNTIME_PROCESS_DETACH_REQUEST_H

#include "runtime/signal/actions.h"

/* False in a child of vfork, and after many failed attempts. */
bool detach_is_possible(const struct thread *thread);

/* Has the process detach as soon as the calling thread is back in the program. False if it cannot. */
bool detach_soon(struct thread *thread);

bool detach_is_due(const struct thread *thread);

/* An attempt to detach is over. */
void detach_note_attempt(bool has_worked);

#endif
