/* Runs its arguments as on a kernel before 6.11, to which the PROCMAP_QUERY request is unknown. */
#include "timing.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Older headers lack the request, whose argument has 104 bytes. */
#define QUERY_REQUEST _IOWR('f', 17, char[104])

int main(int argc, char **argv)
{
    require(argc > 1, "tell what to run");
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_ioctl, 0, 2),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[1])),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, QUERY_REQUEST, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | ENOTTY),
    };
    const struct sock_fprog filter = {sizeof steps / sizeof *steps, steps};
    require(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0,
            "install a seccomp filter");
    /* The kernel itself would answer EBADF. */
    require(ioctl(-1, QUERY_REQUEST, NULL) < 0 && errno == ENOTTY, "hide the request");
    execvp(argv[1], argv + 1);
    perror(argv[1]);
    return 1;
}
