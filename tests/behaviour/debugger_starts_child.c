/*
 * A child that asks to be traced shows its parent only its own signals, after fork and after vfork.
 *
 * record: -w stops
 * reason: under ptrace
 */
#include "expect.h"

#include <sys/ptrace.h>

volatile int stops;

static void expect_stop(pid_t child, int number)
{
    int status = 0;
    CHECK(waitpid(child, &status, 0) == child);
    skip_unless(!WIFEXITED(status) || WEXITSTATUS(status) != EXIT_SKIP, "ptrace is forbidden");
    CHECK(WIFSTOPPED(status) && WSTOPSIG(status) == number && ptrace(PTRACE_CONT, child, NULL, NULL) == 0);
    CHECK(wait_for(child) == 0);
    stops = number;
    EXPECT("write stops new=%d", number);
}

int main(void)
{
    pid_t child = fork();
    if (child == 0) {
        skip_unless(ptrace(PTRACE_TRACEME, 0, NULL, NULL) == 0, "ptrace is forbidden");
        stops = -1;
        raise(SIGSTOP);
        _exit(0);
    }
    expect_stop(child, SIGSTOP);

    // NOLINTBEGIN(*vfork,*Vfork)
    child = vfork();
    if (child == 0) {
        ptrace(PTRACE_TRACEME, 0, NULL, NULL);
        execl("/no/such/program", "none", NULL);
        execl("/bin/true", "true", NULL);
        _exit(1);
    }
    // NOLINTEND(*vfork,*Vfork)
    expect_stop(child, SIGTRAP);
    return 0;
}
