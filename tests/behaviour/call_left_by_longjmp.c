/*
 * The calls that longjmp skips end there, also from a signal stack, and the calls around them return as usual.
 *
 * record: -w state --call outer --call middle --call inner
 */
#include "expect.h"

#include <setjmp.h>

volatile int state;

static sigjmp_buf landing;

void inner(int by_signal), middle(int by_signal);
int outer(int by_signal);

HANDLER(leave)
{
    siglongjmp(landing, 1);
}

OPAQUE void inner(int by_signal)
{
    state = 1;
    if (by_signal == 1)
        raise(SIGUSR1);
    if (by_signal == 0)
        siglongjmp(landing, 1);
}

/* Its frame is large, so that nothing later overwrites the return address of `inner`. */
OPAQUE void middle(int by_signal)
{
    volatile char room[16 * PAGE];
    room[0] = (char)by_signal;
    inner(room[0]);
    room[1] = 0;
}

/* The jump comes out where `middle` returns to. */
OPAQUE int outer(int by_signal)
{
    if (sigsetjmp(landing, 1) == 0)
        middle(by_signal);
    state = 2;
    return 5;
}

int main(void)
{
    const stack_t stack = {.ss_sp = map_pages(32), .ss_size = (size_t)32 * PAGE};
    CHECK(sigaltstack(&stack, NULL) == 0);
    handle(SIGUSR1, leave, SA_ONSTACK);
    for (int i = 0; i < 3 * ROUNDS; i++) {
        const char *unwound = i % 3 == 2 ? "none" : "true";
        CHECK(outer(i % 3) == 5);
        EXPECT("call name=outer");
        EXPECT("call name=middle");
        EXPECT("call name=inner stack=inner,middle,outer,main");
        EXPECT("write state new=1 stack=inner,middle,outer,main");
        EXPECT("return name=inner unwound=%s", unwound);
        EXPECT("return name=middle unwound=%s", unwound);
        EXPECT("write state new=2 stack=outer,main");
        EXPECT("return name=outer result=5");
    }
    return 0;
}
