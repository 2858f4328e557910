/*
 * The program reads back the handlers, masks and signal stack that it set, and none of the tracer's.
 *
 * record: -w counter
 */
#include "expect.h"

volatile int counter;
static volatile int calls;

HANDLER(count)
{
    calls++;
}

static void check_signal(int number)
{
    struct sigaction action;
    sigset_t set;
    CHECK(sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_DFL);
    action = (struct sigaction){.sa_sigaction = count, .sa_flags = SA_SIGINFO | SA_RESETHAND | SA_RESTART};
    sigaddset(&action.sa_mask, SIGSYS);
    CHECK(sigaction(number, &action, NULL) == 0 && sigaction(number, NULL, &action) == 0);
    CHECK(action.sa_sigaction == count && sigismember(&action.sa_mask, SIGSYS));
    CHECK((action.sa_flags & (SA_RESTART | SA_RESETHAND | SA_ONSTACK | SA_NODEFER)) == (SA_RESTART | SA_RESETHAND));

    calls = 0;
    sigemptyset(&set);
    sigaddset(&set, number);
    CHECK(sigprocmask(SIG_BLOCK, &set, NULL) == 0 && raise(number) == 0);
    counter = number;
    EXPECT("write counter new=%d", number);
    CHECK(sigprocmask(SIG_BLOCK, NULL, &set) == 0 && sigismember(&set, number));
    CHECK(sigpending(&set) == 0 && sigismember(&set, number) && calls == 0);
    CHECK(sigprocmask(SIG_UNBLOCK, &set, NULL) == 0 && calls == 1);
    CHECK(sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_DFL);

    CHECK(signal(number, SIG_IGN) == SIG_DFL && raise(number) == 0);
    counter = 0;
    EXPECT("write counter new=0");
}

int main(void)
{
    stack_t stack;
    CHECK(sigaltstack(NULL, &stack) == 0 && stack.ss_flags == SS_DISABLE);
    const int signals[] = {SIGUSR1, SIGSEGV, SIGILL, SIGBUS, SIGTRAP, SIGSYS, SIGABRT, SIGTERM};
    for (size_t i = 0; i < LENGTH(signals); i++)
        check_signal(signals[i]);
    return 0;
}
