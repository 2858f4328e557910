/*
 * A coroutine's local lasts beyond the thread that started the call, and ends when its stack is freed.
 *
 * record: -w body::kept --writes
 * glibc: musl has no makecontext or setcontext
 */
#include "expect.h"

#include <pthread.h>
#include <ucontext.h>

enum { STACK_BYTES = 1 << 16 };

static ucontext_t outside;
static ucontext_t inside;
static volatile int *shared;

static OPAQUE void put(volatile int *place, int value)
{
    *place = value;
}

static void body(void)
{
    volatile int kept;
    shared = &kept;
    put(&kept, 1);
    swapcontext(&inside, &outside);
    put(&kept, 3);
    swapcontext(&inside, &outside);
    put(&kept, 4);
    shared = NULL;
}

static void *resume(void *unused)
{
    swapcontext(&outside, &inside);
    return unused;
}

int main(void)
{
    void *stack = malloc(STACK_BYTES);
    getcontext(&inside);
    inside.uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK_BYTES};
    makecontext(&inside, body, 0);
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, resume, NULL) == 0 && pthread_join(thread, NULL) == 0);
    put(shared, 2);
    resume(NULL);
    for (int i = 1; i <= 3; i++) {
        EXPECT("write body::kept new=%d", i);
    }

    free(stack);
    int *reused = malloc(STACK_BYTES);
    for (size_t i = 0; i < STACK_BYTES / sizeof *reused; i++) {
        put(&reused[i], -1);
    }
    free(reused);
    return 0;
}
