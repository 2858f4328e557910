/*
 * Calls on different stacks of one thread return in any order, and none is taken for skipped.
 *
 * record: --call step
 * glibc: musl has no makecontext or setcontext
 */
#include "expect.h"

#include <ucontext.h>

enum { COROUTINES = 3, STACK_PAGES = 16 };

static ucontext_t scheduler, coroutines[COROUTINES];

int step(int number);

OPAQUE int step(int number)
{
    CHECK(swapcontext(&coroutines[number], &scheduler) == 0);
    return 10 + number;
}

static void run(int number)
{
    for (;;)
        CHECK(step(number) == 10 + number);
}

int main(void)
{
    char stacks[COROUTINES][STACK_PAGES * PAGE];
    for (int i = 0; i < COROUTINES; i++) {
        CHECK(getcontext(&coroutines[i]) == 0);
        coroutines[i].uc_stack = (stack_t){.ss_sp = stacks[i], .ss_size = sizeof stacks[i]};
        makecontext(&coroutines[i], (void (*)(void))run, 1, i);
    }
    for (int i = 0; i < COROUTINES * ROUNDS; i++) {
        CHECK(swapcontext(&scheduler, &coroutines[i % COROUTINES]) == 0);
        if (i >= COROUTINES)
            EXPECT("return name=step result=%d", 10 + i % COROUTINES);
        EXPECT("call name=step args=?%d?", i % COROUTINES);
    }
    _exit(0); /* returning would end the stacks, and so the calls that wait on them */
}
