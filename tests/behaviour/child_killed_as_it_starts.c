/*
 * A child that is killed right after its exec, while the loader would still be at work, leaves the trace complete.
 *
 * record: -w counter
 */
#include "expect.h"

#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>

volatile int counter;

int main(void)
{
    for (int i = 1; i <= 10; i++) {
        pid_t child;
        int status;
        CHECK(posix_spawnp(&child, "sleep", NULL, NULL, (char *[]){"sleep", "30", NULL}, environ) == 0);
        CHECK(kill(child, SIGKILL) == 0);
        CHECK(waitpid(child, &status, 0) == child && WIFSIGNALED(status));
        counter = i;
        EXPECT("write counter new=%d", i);
    }
    return 0;
}
