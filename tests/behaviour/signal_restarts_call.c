/*
 * SA_RESTART restarts a read into an object, and without it the read fails with EINTR. The handler's own access,
 * made while the call is under way, is recorded.
 *
 * record: -w buffer
 */
#include "expect.h"

volatile char buffer[8];
static int ends[2];

HANDLER(supply)
{
    buffer[7] = 1;
    CHECK(write(ends[1], "x", 1) == 1);
}

static ssize_t read_interrupted(int flags)
{
    handle(SIGUSR1, supply, flags);
    pid_t child = fork();
    if (child == 0) {
        await_sleep(getppid());
        _exit(kill(getppid(), SIGUSR1));
    }
    ssize_t result = read(ends[0], (char *)buffer, 4);
    CHECK((result == 1 || errno == EINTR) && wait_for(child) == 0);
    EXPECT("write buffer offset=7 stack=supply,...,*read,...,read_interrupted,main");
    return result;
}

int main(void)
{
    CHECK(pipe(ends) == 0);
    for (int i = 0; i < ROUNDS / 2; i++) {
        char byte = 0;
        CHECK(read_interrupted(SA_RESTART) == 1);
        EXPECT("write buffer offset=0 new=text:x via=syscall:read");
        CHECK(read_interrupted(0) == -1 && read(ends[0], &byte, 1) == 1);
    }
    return 0;
}
