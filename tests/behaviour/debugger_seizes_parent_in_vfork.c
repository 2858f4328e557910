/*
 * Seizing a process that waits in vfork returns, although that process cannot be stopped or let go.
 *
 * record: -w ending
 * summary: could not detach from
 */
#include "expect.h"

#include <sys/ptrace.h>

volatile int ending;

int main(void)
{
    int waiting[2];
    int released[2];
    char byte = 0;
    CHECK(pipe(waiting) == 0 && pipe(released) == 0);
    pid_t child = fork();
    if (child == 0) {
        // NOLINTBEGIN(*vfork,*Vfork)
        if (vfork() == 0)
            _exit(write(waiting[1], "", 1) != 1 || read(released[0], &byte, 1) != 1);
        // NOLINTEND(*vfork,*Vfork)
        _exit(4);
    }
    CHECK(read(waiting[0], &byte, 1) == 1);
    const bool is_seized = ptrace(PTRACE_SEIZE, child, NULL, NULL) == 0;
    CHECK(write(released[1], "", 1) == 1);
    skip_unless(is_seized, "ptrace is forbidden");
    int status = 0;
    while (waitpid(child, &status, 0) == child && WIFSTOPPED(status))
        CHECK(ptrace(PTRACE_CONT, child, NULL, (long)WSTOPSIG(status)) == 0);
    CHECK(WIFEXITED(status) && WEXITSTATUS(status) == 4);
    ending = 4;
    EXPECT("write ending new=4");
    return 0;
}
