/*
 * A call that is left in a way that the tracer has no hook for still loses its local before the slot is reused.
 *
 * record: -w serve::total
 * varies: values
 * glibc: musl has no makecontext or setcontext
 */
#include "expect.h"

#include <ucontext.h>

static ucontext_t back;

static OPAQUE void put(volatile long *place, long value)
{
    *place = value;
}

static OPAQUE void scribble(void)
{
    long all[64];
    for (size_t i = 0; i < LENGTH(all); i++)
        put(&all[i], -1);
}

static OPAQUE void serve(long value)
{
    volatile long total;
    put(&total, value);
    EXPECT("write serve::total new=%ld", value);
    setcontext(&back);
}

int main(void)
{
    static volatile int round;
    CHECK(getcontext(&back) == 0);
    scribble();
    if (round++ < 50 * ROUNDS)
        serve(round);
    return 0;
}
