/*
 * A write by another process, through ptrace, is found.
 *
 * reason: (?i)unseen|no recorded writer
 * summary: its own parent
 */
#include "expect.h"

#include <sys/prctl.h>
#include <sys/ptrace.h>

static volatile long word;

int main(void)
{
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    watch(&word, sizeof word, "word");
    pid_t parent = getpid();
    pid_t child = fork();
    if (child == 0) {
        skip_unless(ptrace(PTRACE_ATTACH, parent, NULL, NULL) == 0, "ptrace is forbidden");
        int status = 0;
        while (waitpid(parent, &status, 0) == parent && WIFSTOPPED(status) && WSTOPSIG(status) != SIGSTOP)
            CHECK(ptrace(PTRACE_CONT, parent, NULL, (long)WSTOPSIG(status)) == 0);
        CHECK(ptrace(PTRACE_POKEDATA, parent, &word, 3L) == 0 && ptrace(PTRACE_DETACH, parent, NULL, NULL) == 0);
        _exit(0);
    }
    const int status = wait_for(child);
    if (status != 0)
        return status;
    CHECK(word == 3);
    EXPECT("unseen word old=0 new=3");
    EXPECT("read word value=3");
    return 0;
}
