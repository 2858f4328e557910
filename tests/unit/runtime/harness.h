/* Lets the runtime's lowest layers run in a test program, with their real locks and with their assertions on. */
#ifndef ICHNAEA_TESTS_UNIT_RUNTIME_HARNESS_H
#define ICHNAEA_TESTS_UNIT_RUNTIME_HARNESS_H

#include "runtime/base/thread.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

/* Makes `thread`, which is zero-filled, the block of the calling thread. */
void harness_adopt_thread(struct thread *thread);

/* A cmocka group setup. It gives the main thread a block and the runtime lock. */
int harness_setup(void **state);

/* A number below `limit`, from a sequence that is the same in every run. For the main thread only. */
uint64_t random_below(uint64_t limit);

/* Between these calls the kernel refuses every new mapping, so nothing may be asserted there. */
void mappings_refuse(void);
void mappings_allow(void);

#endif
