/* Calls that are many calls in one, told apart by a request number. */
#include "kernel/constants.h"
#include "runtime/gate/shapes_forms.h"

#include <asm/ldt.h>
#include <asm/prctl.h>
#include <fcntl.h>
#include <linux/fiemap.h>
#include <linux/fs.h>
#include <linux/futex.h>
#include <linux/if_tun.h>
#include <linux/keyctl.h>
#include <linux/reboot.h>
#include <linux/seccomp.h>
#include <linux/sockios.h>
#include <net/if.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/msg.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/sem.h>
#include <sys/shm.h>
#include <sys/user.h>

enum { MAX_REQUEST_SHAPES = 3 };

struct request {
    uint32_t first;
    uint32_t last;
    struct shape shapes[MAX_REQUEST_SHAPES];
};

#define REQUESTS(first, last, ...)                                                                                     \
    {                                                                                                                  \
        (uint32_t)(first), (uint32_t)(last),                                                                           \
        {                                                                                                              \
            __VA_ARGS__                                                                                                \
        }                                                                                                              \
    }
#define REQUEST(number, ...) REQUESTS(number, number, __VA_ARGS__)
#define OTHER_REQUESTS(...) REQUESTS(0, UINT32_MAX, __VA_ARGS__)

/* The first row that matches counts, so the commonest requests come first. */

static const struct request futex_requests[] = {
    REQUEST(FUTEX_WAKE, NO_MEMORY),
    REQUEST(FUTEX_WAIT_BITSET, IN(3, struct timespec), IN(0, uint32_t)),
    REQUEST(FUTEX_WAIT, IN(3, struct timespec), IN(0, uint32_t)),
    REQUEST(FUTEX_WAKE_BITSET, NO_MEMORY),
    REQUEST(FUTEX_REQUEUE, NO_MEMORY),
    REQUEST(FUTEX_CMP_REQUEUE, IN(0, uint32_t)),
    REQUEST(FUTEX_WAKE_OP, ATOMIC_WORD(4)),
    REQUEST(FUTEX_LOCK_PI, IN(3, struct timespec), ATOMIC_WORD(0)),
    REQUEST(KERNEL_FUTEX_LOCK_PI2, IN(3, struct timespec), ATOMIC_WORD(0)),
    REQUEST(FUTEX_TRYLOCK_PI, ATOMIC_WORD(0)),
    REQUEST(FUTEX_UNLOCK_PI, ATOMIC_WORD(0)),
    REQUEST(FUTEX_WAIT_REQUEUE_PI, IN(3, struct timespec), IN(0, uint32_t), ATOMIC_WORD(4)),
    REQUEST(FUTEX_CMP_REQUEUE_PI, IN(0, uint32_t), ATOMIC_WORD(4)),
};

static const struct request fcntl_requests[] = {
    REQUESTS(F_DUPFD, F_SETFL, NO_MEMORY),
    REQUEST(F_GETLK, IN(2, struct flock), OUT(2, struct flock)),
    REQUESTS(F_SETLK, F_SETLKW, IN(2, struct flock)),
    REQUESTS(F_SETOWN, F_GETSIG, NO_MEMORY),
    REQUEST(F_SETOWN_EX, IN(2, struct f_owner_ex)),
    REQUEST(F_GETOWN_EX, OUT(2, struct f_owner_ex)),
    REQUEST(F_OFD_GETLK, IN(2, struct flock), OUT(2, struct flock)),
    REQUESTS(F_OFD_SETLK, F_OFD_SETLKW, IN(2, struct flock)),
    REQUESTS(F_SETLEASE, F_GET_SEALS, NO_MEMORY),
    REQUEST(F_GET_RW_HINT, OUT(2, uint64_t)),
    REQUEST(F_SET_RW_HINT, IN(2, uint64_t)),
};

/* Those whose number does not encode their argument, or encodes it wrongly. */
static const struct request ioctl_requests[] = {
    REQUEST(TCGETS, OUT(2, kernel_termios)),
    REQUEST(FIONREAD, OUT(2, int)),
    REQUEST(FIONBIO, IN(2, int)),
    REQUESTS(FIONCLEX, FIOCLEX, NO_MEMORY),
    REQUEST(FIOASYNC, IN(2, int)),
    REQUEST(FIOQSIZE, OUT(2, off_t)),
    REQUESTS(TCSETS, TCSETSF, IN(2, kernel_termios)),
    REQUEST(TCGETA, OUT(2, kernel_termio)),
    REQUESTS(TCSETA, TCSETAF, IN(2, kernel_termio)),
    REQUESTS(TCSBRK, TIOCSCTTY, NO_MEMORY),
    REQUEST(TIOCGPGRP, OUT(2, pid_t)),
    REQUEST(TIOCSPGRP, IN(2, pid_t)),
    REQUEST(TIOCOUTQ, OUT(2, int)),
    REQUEST(TIOCSTI, IN(2, char)),
    REQUEST(TIOCGWINSZ, OUT(2, struct winsize)),
    REQUEST(TIOCSWINSZ, IN(2, struct winsize)),
    REQUEST(TIOCMGET, OUT(2, int)),
    REQUESTS(TIOCMBIS, TIOCMSET, IN(2, int)),
    REQUEST(TIOCPKT, IN(2, int)),
    REQUEST(TIOCNOTTY, NO_MEMORY),
    REQUEST(TIOCSETD, IN(2, int)),
    REQUEST(TIOCGETD, OUT(2, int)),
    REQUESTS(TCSBRKP, TIOCCBRK, NO_MEMORY),
    REQUEST(TIOCGSID, OUT(2, pid_t)),
    REQUEST(TIOCGPTPEER, NO_MEMORY),
    REQUEST(TIOCSIG, NO_MEMORY),
    REQUESTS(FIOSETOWN, SIOCSPGRP, IN(2, int)),
    REQUESTS(FIOGETOWN, SIOCATMARK, OUT(2, int)),
    REQUESTS(SIOCGSTAMP, SIOCGSTAMPNS, OUT(2, struct timespec)),
    REQUEST(SIOCOUTQNSD, OUT(2, int)),
    REQUEST(SIOCGIFCONF, SPECIAL(INTERFACE_LIST, 2)),
#define INTERFACE_QUERY(number) REQUEST(number, IN(2, struct ifreq), OUT(2, struct ifreq))
    INTERFACE_QUERY(SIOCGIFNAME),
    INTERFACE_QUERY(SIOCGIFFLAGS),
    INTERFACE_QUERY(SIOCGIFADDR),
    INTERFACE_QUERY(SIOCGIFDSTADDR),
    INTERFACE_QUERY(SIOCGIFBRDADDR),
    INTERFACE_QUERY(SIOCGIFNETMASK),
    INTERFACE_QUERY(SIOCGIFMETRIC),
    INTERFACE_QUERY(SIOCGIFMTU),
    INTERFACE_QUERY(SIOCGIFHWADDR),
    INTERFACE_QUERY(SIOCGIFINDEX),
    INTERFACE_QUERY(SIOCGIFTXQLEN),
    INTERFACE_QUERY(TUNSETIFF),
    REQUEST(TUNGETIFF, OUT(2, struct ifreq)),
    REQUESTS(SIOCSIFFLAGS, SIOCSIFHWADDR, IN(2, struct ifreq)),
    REQUEST(BLKROGET, OUT(2, int)),
    REQUEST(BLKGETSIZE, OUT(2, unsigned long)),
    REQUEST(BLKFLSBUF, NO_MEMORY),
    REQUEST(BLKSSZGET, OUT(2, int)),
    REQUEST(BLKBSZGET, OUT(2, int)),
    REQUEST(BLKDISCARD, IN(2, uint64_t[2])),
    REQUESTS(BLKIOMIN, BLKPBSZGET, OUT(2, int)),
    REQUEST(FIGETBSZ, OUT(2, int)),
    REQUEST(FICLONE, NO_MEMORY),
    REQUEST(FS_IOC_GETFLAGS, OUT(2, int)),
    REQUEST(FS_IOC_SETFLAGS, IN(2, int)),
    REQUEST(FS_IOC_GETVERSION, OUT(2, int)),
    REQUEST(FS_IOC_FIEMAP, IN(2, struct fiemap), OUT(2, struct fiemap), COMPARED),
};

static const struct request prctl_requests[] = {
    REQUEST(PR_SET_NAME, SHORT_STRING(1, 15)),
    REQUEST(PR_GET_NAME, OUT(1, char[16])),
    REQUEST(PR_SET_PDEATHSIG, NO_MEMORY),
    REQUEST(PR_GET_PDEATHSIG, OUT(1, int)),
    REQUESTS(PR_GET_DUMPABLE, PR_SET_DUMPABLE, NO_MEMORY),
    REQUESTS(PR_GET_KEEPCAPS, PR_SET_KEEPCAPS, NO_MEMORY),
    REQUEST(PR_GET_SECCOMP, NO_MEMORY),
    REQUEST(PR_SET_SECCOMP, SPECIAL(FILTER_PROGRAM, 2)),
    REQUESTS(PR_CAPBSET_READ, PR_CAPBSET_DROP, NO_MEMORY),
    REQUEST(PR_GET_TSC, OUT(1, int)),
    REQUESTS(PR_SET_TSC, PR_MCE_KILL_GET, NO_MEMORY),
    REQUEST(PR_GET_CHILD_SUBREAPER, OUT(1, int)),
    REQUESTS(PR_SET_CHILD_SUBREAPER, PR_GET_NO_NEW_PRIVS, NO_MEMORY),
    REQUEST(PR_GET_TID_ADDRESS, OUT(1, int *)),
    REQUESTS(PR_SET_THP_DISABLE, PR_GET_THP_DISABLE, NO_MEMORY),
    REQUEST(PR_CAP_AMBIENT, NO_MEMORY),
    REQUESTS(PR_GET_SPECULATION_CTRL, PR_SET_SPECULATION_CTRL, NO_MEMORY),
    REQUEST(PR_SET_PTRACER, NO_MEMORY),
    REQUEST(KERNEL_PR_SET_VMA, SHORT_STRING(4, 80)),
};

static const struct request arch_prctl_requests[] = {
    REQUESTS(ARCH_SET_GS, ARCH_SET_FS, NO_MEMORY),
    REQUESTS(ARCH_GET_FS, ARCH_GET_GS, OUT(1, uint64_t)),
    REQUESTS(ARCH_GET_CPUID, ARCH_SET_CPUID, NO_MEMORY),
    REQUESTS(KERNEL_ARCH_GET_XCOMP_SUPP, KERNEL_ARCH_GET_XCOMP_PERM, OUT(1, uint64_t)),
    REQUEST(KERNEL_ARCH_REQ_XCOMP_PERM, NO_MEMORY),
};

static const struct request epoll_ctl_requests[] = {
    REQUEST(EPOLL_CTL_DEL, NO_MEMORY),
    OTHER_REQUESTS(IN(3, struct epoll_event)),
};

static const struct request msgctl_requests[] = {
    REQUEST(IPC_RMID, NO_MEMORY),
    REQUEST(IPC_SET, IN(2, struct msqid_ds)),
    REQUEST(IPC_INFO, OUT(2, struct msginfo)),
    REQUEST(MSG_INFO, OUT(2, struct msginfo)),
    REQUESTS(IPC_STAT, MSG_STAT_ANY, OUT(2, struct msqid_ds)),
};

static const struct request semctl_requests[] = {
    REQUEST(IPC_RMID, NO_MEMORY),
    REQUEST(IPC_SET, IN(3, struct semid_ds)),
    REQUEST(IPC_INFO, OUT(3, struct seminfo)),
    REQUEST(SEM_INFO, OUT(3, struct seminfo)),
    REQUEST(GETALL, COMPARED), /* the set's size is not among the arguments */
    REQUEST(SETALL, IN(3, unsigned short)),
    REQUESTS(GETPID, SETVAL, NO_MEMORY),
    REQUESTS(IPC_STAT, SEM_STAT_ANY, OUT(3, struct semid_ds)),
};

static const struct request shmctl_requests[] = {
    REQUEST(IPC_RMID, NO_MEMORY),
    REQUEST(IPC_SET, IN(2, struct shmid_ds)),
    REQUEST(IPC_INFO, OUT(2, struct shminfo)),
    REQUEST(SHM_INFO, OUT(2, struct shm_info)),
    REQUESTS(SHM_LOCK, SHM_UNLOCK, NO_MEMORY),
    REQUESTS(IPC_STAT, SHM_STAT_ANY, OUT(2, struct shmid_ds)),
};

static const struct request ptrace_requests[] = {
    REQUEST(PTRACE_TRACEME, NO_MEMORY),
    REQUESTS(PTRACE_PEEKTEXT, PTRACE_PEEKUSER, OUT(3, long)),
    REQUESTS(PTRACE_POKETEXT, PTRACE_SINGLESTEP, NO_MEMORY),
    REQUEST(PTRACE_GETREGS, OUT(3, struct user_regs_struct)),
    REQUEST(PTRACE_SETREGS, IN(3, struct user_regs_struct)),
    REQUEST(PTRACE_GETFPREGS, OUT(3, struct user_fpregs_struct)),
    REQUEST(PTRACE_SETFPREGS, IN(3, struct user_fpregs_struct)),
    REQUESTS(PTRACE_ATTACH, PTRACE_DETACH, NO_MEMORY),
    REQUEST(PTRACE_SYSCALL, NO_MEMORY),
    REQUEST(PTRACE_SETOPTIONS, NO_MEMORY),
    REQUEST(PTRACE_GETEVENTMSG, OUT(3, unsigned long)),
    REQUEST(PTRACE_GETSIGINFO, OUT(3, siginfo_t)),
    REQUEST(PTRACE_SETSIGINFO, IN(3, kernel_siginfo)),
    REQUESTS(PTRACE_SEIZE, PTRACE_LISTEN, NO_MEMORY),
};

static const struct request seccomp_requests[] = {
    REQUEST(SECCOMP_SET_MODE_STRICT, NO_MEMORY),
    REQUEST(SECCOMP_SET_MODE_FILTER, SPECIAL(FILTER_PROGRAM, 2)),
    REQUEST(SECCOMP_GET_ACTION_AVAIL, IN(2, uint32_t)),
    REQUEST(SECCOMP_GET_NOTIF_SIZES, OUT(2, struct seccomp_notif_sizes)),
};

static const struct request keyctl_requests[] = {
    REQUEST(KEYCTL_GET_KEYRING_ID, NO_MEMORY),         REQUEST(KEYCTL_JOIN_SESSION_KEYRING, STRING(1)),
    REQUEST(KEYCTL_UPDATE, IN_ARRAY(2, 3, char)),      REQUEST(KEYCTL_DESCRIBE, RECEIVES(2, 3, char)),
    REQUESTS(KEYCTL_REVOKE, KEYCTL_UNLINK, NO_MEMORY), REQUEST(KEYCTL_SEARCH, STRING(2), STRING(3)),
    REQUEST(KEYCTL_READ, RECEIVES(2, 3, char)),
};

static const struct request fsconfig_requests[] = {
    REQUEST(FSCONFIG_SET_BINARY, IN_ARRAY(3, 4, char)),
    REQUESTS(FSCONFIG_SET_STRING, FSCONFIG_SET_PATH_EMPTY, STRING(3)),
    OTHER_REQUESTS(NO_MEMORY),
};

static const struct request landlock_rule_requests[] = {
    REQUEST(KERNEL_LANDLOCK_RULE_PATH_BENEATH, IN(2, kernel_landlock_path_beneath_attr)),
    OTHER_REQUESTS(IN(2, uint64_t[2])), /* a network port */
};

static const struct request reboot_requests[] = {
    REQUEST(LINUX_REBOOT_CMD_RESTART2, SHORT_STRING(3, 255)),
    OTHER_REQUESTS(NO_MEMORY),
};

/* No header names the requests of these three. */
static const struct request modify_ldt_requests[] = {
    REQUEST(0, RECEIVES(1, 2, char)),
    REQUEST(2, RECEIVES(1, 2, char)),
    OTHER_REQUESTS(IN(1, struct user_desc)),
};

static const struct request sysfs_requests[] = {REQUEST(1, STRING(1)), REQUEST(3, NO_MEMORY)};

static const struct request syslog_requests[] = {REQUESTS(2, 4, RECEIVES(1, 2, char)), OTHER_REQUESTS(NO_MEMORY)};

#define FAMILY(name, rows) [FAMILY_##name] = {rows, sizeof(rows) / sizeof((rows)[0])}

static const struct {
    const struct request *rows;
    size_t count;
} families[] = {
    FAMILY(ARCH_PRCTL, arch_prctl_requests), FAMILY(EPOLL_CTL, epoll_ctl_requests),
    FAMILY(FCNTL, fcntl_requests),           FAMILY(FSCONFIG, fsconfig_requests),
    FAMILY(FUTEX, futex_requests),           FAMILY(IOCTL, ioctl_requests),
    FAMILY(KEYCTL, keyctl_requests),         FAMILY(LANDLOCK_RULE, landlock_rule_requests),
    FAMILY(MODIFY_LDT, modify_ldt_requests), FAMILY(MSGCTL, msgctl_requests),
    FAMILY(PRCTL, prctl_requests),           FAMILY(PTRACE, ptrace_requests),
    FAMILY(REBOOT, reboot_requests),         FAMILY(SECCOMP, seccomp_requests),
    FAMILY(SEMCTL, semctl_requests),         FAMILY(SHMCTL, shmctl_requests),
    FAMILY(SYSFS, sysfs_requests),           FAMILY(SYSLOG, syslog_requests),
};

/* The direction is the caller's: a request that "writes" hands its argument to the kernel. The argument may point to
 * more memory, or head an array, and so contents are compared as well. */
static void walk_encoded_ioctl(const struct walk *walk, uint32_t number)
{
    if (_IOC_DIR(number) & _IOC_WRITE)
        walk_input(walk, walk->call->args[2], _IOC_SIZE(number));
    if (_IOC_DIR(number) & _IOC_READ)
        walk_output(walk, walk->call->args[2], _IOC_SIZE(number));
}

void walk_request(struct walk *walk, const struct shape *shape)
{
    uint32_t number = (uint32_t)walk->call->args[shape->count];
    if (shape->family == FAMILY_FUTEX)
        number &= (uint32_t)FUTEX_CMD_MASK;
    for (size_t i = 0; i < families[shape->family].count; i++) {
        const struct request *row = &families[shape->family].rows[i];
        if (number >= row->first && number <= row->last) {
            walk_shapes(walk, row->shapes, MAX_REQUEST_SHAPES);
            return;
        }
    }
    if (shape->family == FAMILY_IOCTL)
        walk_encoded_ioctl(walk, number);
    walk->described = false;
}
