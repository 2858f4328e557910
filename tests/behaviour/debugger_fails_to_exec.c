/*
 * A child of vfork whose exec fails under ptrace goes on without a signal, for which its parent could not wait.
 *
 * record: -w failure
 * reason: failed to exec under ptrace
 */
#include "expect.h"

#include <fcntl.h>
#include <sys/ptrace.h>

volatile int failure;

int main(void)
{
    const int file = open("nonsense", O_CREAT | O_WRONLY | O_TRUNC, 0700);
    CHECK(write(file, "\1", 1) == 1 && close(file) == 0);
    for (int i = 1; i <= ROUNDS; i++)
        failure = i;
    EXPECT_TOTAL(ROUNDS, "write failure");
    // NOLINTBEGIN(*vfork,*Vfork)
    pid_t child = vfork();
    if (child == 0) {
        ptrace(PTRACE_TRACEME, 0, NULL, NULL);
        execl("./nonsense", "nonsense", NULL);
        failure = errno;
        _exit(3);
    }
    // NOLINTEND(*vfork,*Vfork)
    CHECK(wait_for(child) == 3 && failure == ENOEXEC);
    return 0;
}
