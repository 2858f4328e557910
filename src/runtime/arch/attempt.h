/* Running work that may fault in the runtime's own code. main/rescue.h says what happens then. */
#ifndef ICHNAEA_RUNTIME_ARCH_ATTEMPT_H
#define ICHNAEA_RUNTIME_ARCH_ATTEMPT_H

#include <stdbool.h>

struct thread;

typedef void attempt_work(struct thread *thread, void *argument);

/* False if the work faulted, and was abandoned there with its locks held. Attempts nest. */
bool attempt(attempt_work *work, struct thread *thread, void *argument);

/* Entered with rsp at thread->attempt_rsp. */
extern const char attempt_failed[];

#endif
