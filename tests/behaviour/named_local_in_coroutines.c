/*
 * A local lives on while its coroutine waits, and ends with its call even if another thread has taken that over.
 *
 * record: -w step::mine
 * varies: values
 * glibc: musl has no makecontext or setcontext
 */
#include "expect.h"

#include <ucontext.h>

enum { COROUTINES = 2, STACK_PAGES = 16 };

static ucontext_t scheduler, coroutines[COROUTINES];

static OPAQUE void put(volatile long *place, long value)
{
    *place = value;
}

static OPAQUE void step(int number)
{
    volatile long mine;
    put(&mine, number);
    EXPECT("write step::mine new=%d", number);
    CHECK(swapcontext(&coroutines[number], &scheduler) == 0);
    put(&mine, 10 + number);
    EXPECT("write step::mine old=%d new=%d", number, 10 + number);
}

static OPAQUE void scribble(void)
{
    long all[64];
    for (size_t i = 0; i < LENGTH(all); i++)
        put(&all[i], -1);
}

static void run(int number)
{
    step(number);
    scribble();
}

static void *resume_all(void *unused)
{
    for (int i = 0; i < COROUTINES; i++)
        CHECK(swapcontext(&scheduler, &coroutines[i]) == 0);
    return unused;
}

int main(void)
{
    for (int i = 0; i < COROUTINES; i++) {
        CHECK(getcontext(&coroutines[i]) == 0);
        coroutines[i].uc_link = &scheduler;
        coroutines[i].uc_stack =
            (stack_t){.ss_sp = map_pages_at(NULL, STACK_PAGES, MAP_PRIVATE), .ss_size = (size_t)STACK_PAGES * PAGE};
        makecontext(&coroutines[i], (void (*)(void))run, 1, i);
    }
    resume_all(NULL);
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, resume_all, NULL) == 0 && pthread_join(thread, NULL) == 0);
    return 0;
}
