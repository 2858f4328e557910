/*
 * A real fault kills a program that has blocked SIGSEGV, though it has a handler.
 *
 * record: -w counter
 * status: 139
 */
#include "expect.h"

volatile int counter;
static int *volatile nowhere;

HANDLER(leave)
{
    _exit(0);
}

int main(void)
{
    sigset_t all;
    sigfillset(&all);
    handle(SIGSEGV, leave, 0);
    sigprocmask(SIG_BLOCK, &all, NULL);
    counter = 1;
    EXPECT("write counter new=1");
    EXPECT("signal name=SIGSEGV stack=main");
    return *nowhere;
}
