/*
 * A process that is stopped or killed in the middle of an access to shared memory holds nobody up for good.
 *
 * record: --depth 1
 * history: none
 * varies: count
 * info: complete=* verified=*
 */
#include "expect.h"

int main(void)
{
    long *counter = map_pages_at(NULL, 1, MAP_SHARED);
    watch(counter, sizeof *counter, "counter");
    for (int i = 0; i < 20; i++) {
        pid_t child = fork();
        if (child == 0)
            for (;;)
                __atomic_fetch_add(counter, 1, __ATOMIC_RELAXED);
        usleep(1000);
        CHECK(kill(child, i % 5 ? SIGKILL : SIGSTOP) == 0);
        CHECK(waitid(P_PID, child, &(siginfo_t){0}, WEXITED | WSTOPPED | WNOWAIT) == 0);
        *(volatile long *)counter = 0;
        CHECK(kill(child, SIGKILL) == 0 && wait_for(child) == 128 + SIGKILL);
    }
    EXPECT_TOTAL(20, "write counter new=0");
    ALLOW("update|unseen counter");
    return 0;
}
