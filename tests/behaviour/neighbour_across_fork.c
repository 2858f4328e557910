/*
 * After a fork, parent and child each have their own copy of a page whose hot neighbours cost nothing.
 */
#include "expect.h"

static volatile int pair[2] __attribute__((aligned(8)));

static NOINLINE void count_to(int limit)
{
    for (int i = 0; i < limit; i++)
        pair[1]++;
}

int main(void)
{
    watch(&pair[0], sizeof(int), "first");
    count_to(1000);
    for (int i = 1; i <= 3; i++) {
        pid_t child = fork();
        if (child == 0) {
            count_to(500);
            pair[0] = -1;
            _exit(pair[1] == 500 + 1000 * i ? 0 : 1);
        }
        CHECK(wait_for(child) == 0);
        EXPECT("write first old=%d new=-1 pid=%d", i - 1, child);
        CHECK(pair[1] == 1000 * i);
        count_to(1000);
        pair[0] = i;
        EXPECT("write first old=%d new=%d pid=%d", i - 1, i, getpid());
    }
    return 0;
}
