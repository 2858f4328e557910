/*
 * A handler runs on the program's signal stack if it asked to, also once the main stack has overflowed, and else on
 * the main stack.
 *
 * record: -w counter
 * varies: count
 */
#include "expect.h"

#include <sys/resource.h>

volatile int counter;
static char room[1 << 16];

static bool is_on_signal_stack(void)
{
    stack_t stack;
    CHECK(sigaltstack(NULL, &stack) == 0 && stack.ss_sp == room && stack.ss_size == sizeof room);
    bool within = (size_t)((char *)&stack - room) < sizeof room;
    CHECK(within == (stack.ss_flags == SS_ONSTACK));
    return within;
}

HANDLER(note_stack)
{
    counter = is_on_signal_stack();
    if (number == SIGSEGV)
        _exit(0);
}

static NOINLINE void overflow(int depth)
{
    char frame[512];
    __asm__ volatile("" : : "r"(frame) : "memory");
    if (depth < INT32_MAX)
        overflow(depth + 1);
}

int main(void)
{
    CHECK(sigaltstack(&(stack_t){.ss_sp = room, .ss_size = sizeof room}, NULL) == 0);
    handle(SIGUSR1, note_stack, SA_ONSTACK);
    handle(SIGUSR2, note_stack, 0);
    handle(SIGSEGV, note_stack, SA_ONSTACK);
    for (int i = 0; i < ROUNDS; i++) {
        raise(SIGUSR1);
        EXPECT("write counter new=1 stack=note_stack,...,main");
        raise(SIGUSR2);
        EXPECT("write counter new=0 stack=note_stack,...,main");
    }
    CHECK(setrlimit(RLIMIT_STACK, &(struct rlimit){1 << 20, 1 << 20}) == 0);
    EXPECT("write counter new=1 stack=note_stack,...,overflow,overflow");
    overflow(0);
    return 1;
}
