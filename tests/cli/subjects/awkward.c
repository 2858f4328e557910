/* Puts itself in the state that argv[1] names, in which it cannot be attached, and then echoes its input. */
#include "../../../src/kernel/constants.h"

#include <asm/prctl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

volatile int counter;

static long kill_for(unsigned call)
{
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    const struct sock_fprog filter = {sizeof steps / sizeof *steps, steps};
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) || prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter);
}

static long enter(const char *state)
{
    static char selector = KERNEL_SYSCALL_DISPATCH_FILTER_ALLOW;
    if (strcmp(state, "gs") == 0) {
        return syscall(SYS_arch_prctl, ARCH_SET_GS, &selector);
    }
    if (strcmp(state, "dispatch") == 0) {
        return prctl(KERNEL_PR_SET_SYSCALL_USER_DISPATCH, KERNEL_PR_SYS_DISPATCH_ON, 0, 0, &selector);
    }
    if (strcmp(state, "strict") == 0) {
        return prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT);
    }
    if (strcmp(state, "filter") == 0 || strcmp(state, "mild-filter") == 0) {
        return kill_for(state[0] == 'f' ? SYS_sigaltstack : SYS_mount);
    }
    if (strcmp(state, "namespace") == 0) {
        return unshare(CLONE_NEWNS) || chroot(".");
    }
    if (strcmp(state, "network") == 0) {
        return unshare(CLONE_NEWNET) || setuid(65534) || prctl(PR_SET_DUMPABLE, 1);
    }
    if (strcmp(state, "no-descriptors") == 0) {
        return setrlimit(RLIMIT_NOFILE, &(struct rlimit){3, 3});
    }
    if (strcmp(state, "little-space") == 0) {
        return setrlimit(RLIMIT_AS, &(struct rlimit){1 << 30, 1 << 30});
    }
    return strcmp(state, "undumpable") == 0 ? prctl(PR_SET_DUMPABLE, 0) : 0;
}

int main(int argc, char **argv)
{
    char text[64];
    long length = snprintf(text, sizeof text, "ready %d\n", getpid());
    counter = 1;
    if (argc != 2 || enter(argv[1]) != 0) {
        length = snprintf(text, sizeof text, "refused\n");
    }
    while (length > 0 && write(STDOUT_FILENO, text, (size_t)length) == length) {
        counter = 2;
        length = read(STDIN_FILENO, text, sizeof text);
    }
    /* Strict mode allows no exit_group. */
    return (int)syscall(SYS_exit, 0);
}
