/* Where a fault in the runtime's own code leads. signal/rescue.h says what happens then. */
#ifndef ICHNAEA_RUNTIME_X86_ATTEMPT_H
#define ICHNAEA_RUNTIME_X86_ATTEMPT_H

#include <stdbool.h>

struct thread;

typedef void attempt_work(struct thread *thread, void *argument);

/* False if the work faulted, and was abandoned there with its locks held. Attempts nest. */
bool attempt(attempt_work *work, struct thread *thread, void *argument);

/* Entered with rsp at thread->attempt_rsp. */
extern const char attempt_failed[];

/* For a site's action, which spares the cost of an attempt. Entered with rsp at the top of the runtime's stack. */
extern const char site_failed[];

#endif
