/*
 * Accesses and system calls take none of a coroutine's small stack.
 *
 * record: -w counter
 * compile: -Wl,-z,now
 * glibc: musl has no makecontext or setcontext
 */
#include "expect.h"

#include <ucontext.h>

enum { STACK_SIZE = 512, PAINT = 0x5a };

volatile int counter;
static ucontext_t caller;
static ucontext_t coroutine;

static void count(void)
{
    for (int i = 1;; i++) {
        counter = i;
        getppid();
        swapcontext(&coroutine, &caller);
    }
}

int main(void)
{
    static char room[4 * PAGE];
    memset(room, PAINT, sizeof room);
    getcontext(&coroutine);
    coroutine.uc_stack = (stack_t){.ss_sp = room + sizeof room - STACK_SIZE, .ss_size = STACK_SIZE};
    makecontext(&coroutine, count, 0);
    for (volatile int i = 1; i <= ROUNDS; i++) {
        swapcontext(&caller, &coroutine);
        EXPECT("write counter new=%d stack=count", i);
    }
    for (size_t i = 0; i < sizeof room - STACK_SIZE; i++)
        CHECK(room[i] == PAINT);
    return 0;
}
