/*
 * If a child that shares its parent's memory is killed while the runtime changes a page for it, the verdict says so.
 *
 * record: -w page.value
 * reason: killed while Ichnaea was at work in memory that it shares
 */
#include "expect.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <stddef.h>
#include <sys/prctl.h>

#ifndef CHILD_FLAGS
#define CHILD_FLAGS CLONE_VFORK
#endif

volatile union {
    long value;
    char bytes[PAGE];
} page PAGE_ALIGNED;

static int die_in_mprotect(void *unused)
{
    (void)unused;
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_mprotect, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    /* Before Linux 5.16, a core dump would kill the parent too. */
    CHECK(prctl(PR_SET_DUMPABLE, 0) == 0);
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){LENGTH(rules), rules}) == 0);
    return mprotect((void *)&page, PAGE, PROT_READ | PROT_WRITE);
}

int main(void)
{
    char *top = (char *)map_pages(16) + 16 * PAGE;
    page.value = 1;
    EXPECT("write page.value new=1");
    CHECK(wait_for(clone(die_in_mprotect, top, CLONE_VM | CHILD_FLAGS | SIGCHLD, NULL)) == 128 + SIGSYS);
    CHECK(page.value == 1);
    ALLOW("read page.value");
    return 0;
}
