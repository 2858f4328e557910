/*
 * A filter that refuses calls which only the tracer makes leaves the program running. Its accesses are recorded, or
 * the verdict says why not.
 *
 * record: -w counter
 * info: complete=* verified=* lost=*
 * varies: count
 */
#include "expect.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>

volatile int counter;

#define ALLOW_CALL(name) BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_##name, 0, 1), BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW)

int main(void)
{
    struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        ALLOW_CALL(write),
        ALLOW_CALL(rt_sigreturn),
        ALLOW_CALL(exit_group),
        BPF_STMT(BPF_RET, SECCOMP_RET_ERRNO | EPERM),
    };
    counter = -1;
    EXPECT("write counter new=-1");
    ALLOW("write counter line=%d", __LINE__ + 4);
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){LENGTH(filter), filter}) == 0);
    for (int i = 0; i < 1000; i++)
        counter = i;
    _exit(write(STDOUT_FILENO, "alive\n", 6) == 6 ? 0 : 1);
}
