/*
 * Handlers run and return on stacks whose pages are guarded: the main one and the signal stack.
 */
#include "expect.h"

static volatile int calls;

HANDLER(count)
{
    calls++;
}

static NOINLINE void signal_below_local(void)
{
    volatile int local = 0;
    watch(&local, sizeof local, "local");
    for (int i = 1; i <= ROUNDS; i++) {
        CHECK(raise(SIGUSR1) == 0 && raise(SIGUSR2) == 0 && calls == 2 * i);
        local = i;
        EXPECT("write local new=%d", i);
    }
    CHECK(ichnaea_unregister_object(&local) == 0);
}

int main(void)
{
    char *room = map_pages(16);
    CHECK(sigaltstack(&(stack_t){.ss_sp = room, .ss_size = 16 * PAGE - 64}, NULL) == 0);
    watch(room + 16 * PAGE - 8, 8, "above_stack");
    handle(SIGUSR1, count, SA_ONSTACK);
    handle(SIGUSR2, count, 0);
    signal_below_local();
    return 0;
}
