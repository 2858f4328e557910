/*
 * A write by another process, through ptrace, is found.
 *
 * reason: (?i)unseen|no recorded writer
 */
#include "expect.h"

#include <sys/ptrace.h>

static volatile long word;

int main(void)
{
    pid_t child = fork();
    if (child == 0) {
        watch(&word, sizeof word, "word");
        skip_unless(ptrace(PTRACE_TRACEME, 0, NULL, NULL) == 0, "ptrace is forbidden");
        raise(SIGSTOP);
        _exit((int)word);
    }
    int status = 0;
    while (waitpid(child, &status, 0) == child && WIFSTOPPED(status) && WSTOPSIG(status) != SIGSTOP)
        CHECK(ptrace(PTRACE_CONT, child, NULL, (long)WSTOPSIG(status)) == 0);
    if (WIFEXITED(status))
        return WEXITSTATUS(status);
    CHECK(ptrace(PTRACE_POKEDATA, child, &word, 3L) == 0 && ptrace(PTRACE_DETACH, child, NULL, NULL) == 0);
    CHECK(wait_for(child) == 3);
    EXPECT("unseen word old=0 new=3");
    EXPECT("read word value=3");
    return 0;
}
