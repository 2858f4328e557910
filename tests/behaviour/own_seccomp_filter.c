/*
 * A program's seccomp filter gives its errors and its SIGSYS, at the original call, and recording goes on.
 *
 * record: -w counter
 */
#include "expect.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>

volatile int counter;

HANDLER(answer)
{
    CHECK(info->si_code == 1 && info->si_syscall == SYS_getpgrp);
    CHECK(REGISTER(context, RIP) == REGISTER(context, RBX) && (greg_t)info->si_call_addr == REGISTER(context, RBX));
    REGISTER(context, RAX) = 42;
    counter = 1;
}

#define ON_CALL(name, action) BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_##name, 0, 1), BPF_STMT(BPF_RET, action)

int main(void)
{
    struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        ON_CALL(getpgrp, SECCOMP_RET_TRAP),
        ON_CALL(getsid, SECCOMP_RET_ERRNO | EDOM),
        BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
    };
    handle(SIGSYS, answer, 0);
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){LENGTH(filter), filter}) == 0);
    for (int i = 0; i < ROUNDS; i++) {
        long result = SYS_getpgrp;
        __asm__ volatile("lea 1f(%%rip), %%rbx\nsyscall\n1:" : "+a"(result) : : "rbx", "rcx", "r11", "memory");
        CHECK(result == 42 && getsid(0) == -1 && errno == EDOM);
        EXPECT("write counter stack=answer,...,main");
    }
    return 0;
}
