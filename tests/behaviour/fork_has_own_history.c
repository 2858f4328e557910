/*
 * After a fork each process has its own history of a private object, in one trace.
 *
 * record: -w counter
 */
#include "expect.h"

volatile int counter;

static NOINLINE void store(int value)
{
    counter = value;
}

int main(void)
{
    for (int i = 1; i <= ROUNDS; i++) {
        store(i);
        EXPECT("write counter old=%d new=%d pid=%d", i - 1, i, getpid());
        pid_t child = fork();
        if (child == 0) {
            store(-i);
            EXPECT("write counter old=%d new=%d pid=%d tid=%d stack=store,main", i, -i, getpid(), getpid());
            _exit(0);
        }
        CHECK(wait_for(child) == 0);
    }
    return 0;
}
