#include "harness.h"

#include "runtime/base/assertions.h"
#include "runtime/base/lock.h"
#include "runtime/base/runtime.h"

#include <asm/prctl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

struct runtime runtime;

static struct rlimit usual_limit;

_Noreturn void assertion_failed(const char *condition, const char *function)
{
    fprintf(stderr, "assertion failed in %s: %s\n", function, condition);
    abort();
}

/* No unit test gives the runtime a reason to report anything. */
void report(enum diagnostic_code code, const char *format, ...)
{
    fprintf(stderr, "unexpected diagnostic %d: %s\n", (int)code, format);
    abort();
}

void harness_adopt_thread(struct thread *thread)
{
    thread->self = thread;
    thread->tid = (uint32_t)gettid();
    thread->lock_owner = owner_of(0, thread->tid);
    ASSERT(SYS(arch_prctl, ARCH_SET_GS, thread) == 0);
}

int harness_setup(void **state)
{
    (void)state;
    static struct thread main_thread;
    harness_adopt_thread(&main_thread);
    runtime_lock();
    return getrlimit(RLIMIT_AS, &usual_limit);
}

uint64_t random_below(uint64_t limit)
{
    static unsigned short seed[3] = {1, 2, 3};
    const uint64_t high = (uint32_t)jrand48(seed);
    return (high << 32 | (uint32_t)jrand48(seed)) % limit;
}

void mappings_refuse(void)
{
    assert_int_equal(setrlimit(RLIMIT_AS, &(struct rlimit){0, usual_limit.rlim_max}), 0);
}

void mappings_allow(void)
{
    assert_int_equal(setrlimit(RLIMIT_AS, &usual_limit), 0);
}
