/*
 * A coroutine's stack ends on the page of a busy global. Its stacks are told apart, also after a second thread has
 * started, and an event there costs about as much as one on another stack.
 *
 * record: -w data.counter
 */
#include "expect.h"

#include <limits.h>
#include <ucontext.h>

enum { STORES = 500, TRIES = 8, MOST_TIMES_SLOWER = 10, CLOCK_NOISE_NS = 50000 };

PAGE_ALIGNED struct {
    char stack[8 * PAGE + PAGE / 2];
    volatile long counter;
} data;

static long least_ns;

static OPAQUE void store(long value)
{
    const long start = now_ns();
    for (int i = 0; i < STORES; i++)
        data.counter = value;
    const long taken = now_ns() - start;
    least_ns = taken < least_ns ? taken : least_ns;
}

static OPAQUE void left(void)
{
    store(1);
    __asm__ volatile("");
}

static OPAQUE void right(void)
{
    store(2);
    __asm__ volatile("");
}

static void take_turns(void)
{
    for (int i = 0; i < TRIES; i++) {
        left();
        right();
    }
}

static long time_on_stack(size_t size)
{
    ucontext_t caller;
    ucontext_t coroutine;
    getcontext(&coroutine);
    coroutine.uc_stack = (stack_t){.ss_sp = data.stack, .ss_size = size};
    coroutine.uc_link = &caller;
    makecontext(&coroutine, take_turns, 0);
    least_ns = LONG_MAX;
    CHECK(swapcontext(&caller, &coroutine) == 0);
    return least_ns;
}

THREAD(do_nothing)
{
    return NULL;
}

int main(void)
{
    const long elsewhere_ns = time_on_stack(sizeof data.stack / 2);
    CHECK(time_on_stack(sizeof data.stack) < MOST_TIMES_SLOWER * elsewhere_ns + CLOCK_NOISE_NS);
    join_thread(start_thread(do_nothing, NULL));
    CHECK(time_on_stack(sizeof data.stack) < MOST_TIMES_SLOWER * elsewhere_ns + CLOCK_NOISE_NS);
    EXPECT_TOTAL(3 * TRIES * STORES, "write data.counter new=1 stack=store,left,take_turns");
    EXPECT_TOTAL(3 * TRIES * STORES, "write data.counter new=2 stack=store,right,take_turns");
    return 0;
}
