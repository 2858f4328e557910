/*
 * A coroutine's stack ends on the page of a busy global. Its stacks are told apart, also after a second thread has
 * started.
 *
 * record: -w data.counter
 * glibc: musl has no makecontext or setcontext
 */
#include "expect.h"

#include <ucontext.h>

enum { STORES = 500, TRIES = 8 };

PAGE_ALIGNED struct {
    char stack[8 * PAGE + PAGE / 2];
    volatile long counter;
} data;

static OPAQUE void store(long value)
{
    for (int i = 0; i < STORES; i++)
        data.counter = value;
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

static void run_on_stack(size_t size)
{
    ucontext_t caller;
    ucontext_t coroutine;
    getcontext(&coroutine);
    coroutine.uc_stack = (stack_t){.ss_sp = data.stack, .ss_size = size};
    coroutine.uc_link = &caller;
    makecontext(&coroutine, take_turns, 0);
    CHECK(swapcontext(&caller, &coroutine) == 0);
}

THREAD(do_nothing)
{
    return NULL;
}

int main(void)
{
    run_on_stack(sizeof data.stack / 2);
    run_on_stack(sizeof data.stack);
    join_thread(start_thread(do_nothing, NULL));
    run_on_stack(sizeof data.stack);
    EXPECT_TOTAL(3 * TRIES * STORES, "write data.counter new=1 stack=store,left,take_turns");
    EXPECT_TOTAL(3 * TRIES * STORES, "write data.counter new=2 stack=store,right,take_turns");
    return 0;
}
