/*
 * Under a seccomp filter SIGSYS can reach a child of vfork before it is armed, which does the child no harm.
 *
 * record: -w counter
 */
#include "expect.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>

enum { CHILDREN = 300, MOST_SIGNALS = 200000 };

volatile int counter;

static OPAQUE pid_t start_child(void)
{
    const pid_t child = vfork(); /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */
    if (child == 0)
        _exit(7);
    return child;
}

int main(void)
{
    struct sock_filter allow = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){1, &allow}) == 0);
    CHECK((getpgrp() == getpid() || setpgid(0, 0) == 0) && signal(SIGSYS, SIG_IGN) != SIG_ERR);
    volatile bool *done = map_pages_at(NULL, 1, MAP_SHARED);
    const pid_t sender = fork();
    if (sender == 0) {
        for (int i = 0; i < MOST_SIGNALS && !*done; i++) {
            kill(0, SIGSYS);
            usleep(20);
        }
        _exit(0);
    }
    for (int i = 0; i < CHILDREN; i++)
        CHECK(wait_for(start_child()) == 7);
    *done = true;
    CHECK(wait_for(sender) == 0);
    counter = 1;
    EXPECT("write counter new=1");
    return 0;
}
