/* The way from the program into the runtime, and on to the action of a site. */
#ifndef ICHNAEA_RUNTIME_MAIN_DISPATCH_H
#define ICHNAEA_RUNTIME_MAIN_DISPATCH_H

#include "runtime/code/site.h"
#include "runtime/signal/actions.h"

/* Jumped to with thread->site set and the program's registers intact. Saves them and calls dispatch. */
extern const char runtime_enter[];

/* The same as a function, for a block that is new. The site's action does the return. */
void start_enter(void);

/* Runs the site's action, and returns NULL. For a system call it returns the site instead, and runtime_enter goes on
 * with gate_run and dispatch_end. */
struct site *dispatch(struct thread *thread);
void dispatch_end(struct thread *thread);

/* The action of a point: runs every hook that is set on it. */
site_action dispatch_point;

/* Where the handler resumes after a fault in an action, so that actions need not run under `attempt`. Entered with rsp
 * at the top of the runtime's stack. */
extern const char site_failed[];

#endif
