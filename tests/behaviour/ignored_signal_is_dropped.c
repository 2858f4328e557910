/*
 * A fault signal that is sent while it is ignored is gone, and does not come back once its action changes.
 *
 * record: -w counter
 */
#include "expect.h"

volatile int counter;

int main(void)
{
    const int numbers[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGSYS};
    for (size_t i = 0; i < LENGTH(numbers); i++) {
        sigset_t pending;
        signal(numbers[i], SIG_IGN);
        CHECK(raise(numbers[i]) == 0);
        CHECK(sigpending(&pending) == 0 && !sigismember(&pending, numbers[i]));
        signal(numbers[i], SIG_DFL);
        counter = numbers[i];
        EXPECT("write counter new=%d", numbers[i]);
    }
    return 0;
}
