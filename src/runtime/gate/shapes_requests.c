#include "runtime/gate/shapes_requests.h"

#include "kernel/constants.h"

#include <asm/ldt.h>
#include <asm/prctl.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/futex.h>
#include <linux/kcmp.h>
#include <linux/keyctl.h>
#include <linux/mount.h>
#include <linux/quota.h>
#include <linux/reboot.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/msg.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/sem.h>
#include <sys/shm.h>
#include <sys/uio.h>
#include <sys/user.h>

/* Any of the four arguments after the request may be a pointer. */
#define UNKNOWN_ARGUMENTS UNKNOWN_BUFFER(1, 2), UNKNOWN_BUFFER(2, 3), UNKNOWN_BUFFER(3, 4), UNKNOWN(4)

/* With these flags, the kernel releases the lock and clears the robust list's pending operation. */
#define ROBUST_UNLOCK(command, ...)                                                                                    \
    REQUEST((command) | KERNEL_FUTEX_ROBUST_UNLOCK, __VA_ARGS__, OUT(4, uint64_t)),                                    \
        REQUEST((command) | KERNEL_FUTEX_ROBUST_UNLOCK | KERNEL_FUTEX_ROBUST_LIST32, __VA_ARGS__, OUT(4, uint32_t))

static const struct request futex_requests[] = {
    REQUEST(FUTEX_WAKE, LOOKED_UP(0)),
    REQUEST(FUTEX_WAIT_BITSET, IN(3, struct timespec), IN_IF(VALID, 0, uint32_t)),
    REQUEST(FUTEX_WAIT, IN(3, struct timespec), IN_IF(VALID, 0, uint32_t)),
    REQUEST(FUTEX_WAKE_BITSET, LOOKED_UP(0)),
    REQUEST(FUTEX_REQUEUE, LOOKED_UP(0), LOOKED_UP(4)),
    REQUEST(FUTEX_CMP_REQUEUE, IN_IF(VALID, 0, uint32_t), LOOKED_UP(4)),
    REQUEST(FUTEX_WAKE_OP, LOOKED_UP(0), ATOMIC_WORD(4)),
    REQUEST(FUTEX_LOCK_PI, IN(3, struct timespec), SPECIAL(PI_WORD, 0)),
    REQUEST(KERNEL_FUTEX_LOCK_PI2, IN(3, struct timespec), SPECIAL(PI_WORD, 0)),
    REQUEST(FUTEX_TRYLOCK_PI, SPECIAL(PI_WORD, 0)),
    REQUEST(FUTEX_UNLOCK_PI, SPECIAL(PI_WORD, 0)),
    REQUEST(FUTEX_WAIT_REQUEUE_PI, IN(3, struct timespec), IN(0, uint32_t), ATOMIC_WORD(4)),
    REQUEST(FUTEX_CMP_REQUEUE_PI, IN(0, uint32_t), ATOMIC_WORD(4)),
    ROBUST_UNLOCK(FUTEX_WAKE, OUT(0, uint32_t)),
    ROBUST_UNLOCK(FUTEX_WAKE_BITSET, OUT(0, uint32_t)),
    ROBUST_UNLOCK(FUTEX_UNLOCK_PI, SPECIAL(PI_WORD, 0)),
    OTHER_REQUESTS(UNKNOWN(0), UNKNOWN(3), UNKNOWN(4)),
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
    REQUEST(F_SET_RW_HINT, IN_IF(PERMITTED, 2, uint64_t)),
    REQUEST(KERNEL_F_GETOWNER_UIDS, OUT(2, uid_t[2])),
    REQUEST(KERNEL_F_GETDELEG, IN_OUT(2, kernel_delegation)),
    REQUEST(KERNEL_F_SETDELEG, IN(2, kernel_delegation)),
    OTHER_REQUESTS(UNKNOWN(2)),
};

static const struct request prctl_requests[] = {
    REQUEST(PR_SET_NAME, SHORT_STRING(1, 15)),
    REQUEST(PR_GET_NAME, OUT(1, char[16])),
    REQUEST(PR_SET_PDEATHSIG, NO_MEMORY),
    REQUEST(PR_GET_PDEATHSIG, OUT(1, int)),
    REQUESTS(PR_GET_DUMPABLE, PR_SET_DUMPABLE, NO_MEMORY),
    REQUESTS(PR_GET_KEEPCAPS, PR_SET_KEEPCAPS, NO_MEMORY),
    REQUEST(PR_GET_SECCOMP, NO_MEMORY),
    REQUEST(PR_SET_SECCOMP, BY_REQUEST(1, PRCTL_SECCOMP)),
    REQUESTS(PR_CAPBSET_READ, PR_CAPBSET_DROP, NO_MEMORY),
    REQUEST(PR_GET_TSC, OUT(1, int)),
    REQUESTS(PR_SET_TSC, PR_MCE_KILL_GET, NO_MEMORY),
    REQUEST(PR_GET_CHILD_SUBREAPER, OUT(1, int)),
    REQUESTS(PR_SET_CHILD_SUBREAPER, PR_GET_NO_NEW_PRIVS, NO_MEMORY),
    REQUEST(PR_GET_TID_ADDRESS, OUT(1, int *)),
    REQUESTS(PR_SET_THP_DISABLE, PR_GET_THP_DISABLE, NO_MEMORY),
    REQUESTS(PR_GET_TIMING, PR_SET_TIMING, NO_MEMORY),
    REQUEST(PR_SET_MM, BY_REQUEST(1, PRCTL_MM)),
    REQUEST(KERNEL_PR_SCHED_CORE, BY_REQUEST(1, PRCTL_SCHED_CORE)),
    REQUESTS(PR_CAP_AMBIENT, KERNEL_PR_GET_MEMORY_MERGE, NO_MEMORY),
    REQUESTS(KERNEL_PR_TIMER_CREATE_RESTORE_IDS, KERNEL_PR_RSEQ_SLICE_EXTENSION, NO_MEMORY),
    REQUEST(PR_SET_PTRACER, NO_MEMORY),
    REQUEST(KERNEL_PR_SET_VMA, SHORT_STRING(4, 80)),
    REQUEST(KERNEL_PR_GET_AUXV, RECEIVES(1, 2, char)),
    OTHER_REQUESTS(UNKNOWN_ARGUMENTS),
};

static const struct request prctl_seccomp_requests[] = {
    REQUEST(SECCOMP_MODE_FILTER, FILTER_PROGRAM(2)),
    OTHER_REQUESTS(NO_MEMORY),
};

static const struct request prctl_mm_requests[] = {
    REQUEST(PR_SET_MM_AUXV, IN_ARRAY_IF(VALID, 2, 3, char)),
    REQUEST(PR_SET_MM_MAP, IN(2, struct prctl_mm_map),
            IN_ARRAY_IF(VALID, MEMBER(2, struct prctl_mm_map, auxv), MEMBER(2, struct prctl_mm_map, auxv_size), char)),
    REQUEST(PR_SET_MM_MAP_SIZE, OUT(2, unsigned)),
    OTHER_REQUESTS(NO_MEMORY),
};

static const struct request prctl_sched_core_requests[] = {
    REQUEST(KERNEL_PR_SCHED_CORE_GET, OUT(4, uint64_t)),
    OTHER_REQUESTS(NO_MEMORY),
};

static const struct request arch_prctl_requests[] = {
    REQUESTS(ARCH_SET_GS, ARCH_SET_FS, NO_MEMORY),
    REQUESTS(ARCH_GET_FS, ARCH_GET_GS, OUT(1, uint64_t)),
    REQUESTS(ARCH_GET_CPUID, ARCH_SET_CPUID, NO_MEMORY),
    REQUESTS(KERNEL_ARCH_GET_XCOMP_SUPP, KERNEL_ARCH_GET_XCOMP_PERM, OUT(1, uint64_t)),
    REQUEST(KERNEL_ARCH_GET_XCOMP_GUEST_PERM, OUT(1, uint64_t)),
    REQUESTS(KERNEL_ARCH_REQ_XCOMP_PERM, KERNEL_ARCH_REQ_XCOMP_GUEST_PERM, NO_MEMORY),
    REQUEST(KERNEL_ARCH_GET_UNTAG_MASK, OUT(1, uint64_t)),
    REQUEST(KERNEL_ARCH_GET_MAX_TAG_BITS, OUT(1, uint64_t)),
    REQUEST(KERNEL_ARCH_SHSTK_STATUS, OUT(1, uint64_t)),
    OTHER_REQUESTS(UNKNOWN(1)),
};

static const struct request epoll_ctl_requests[] = {
    REQUEST(EPOLL_CTL_DEL, NO_MEMORY),
    OTHER_REQUESTS(IN_IF(ANY_RESULT, 3, struct epoll_event)),
};

static const struct request msgctl_requests[] = {
    REQUEST(IPC_RMID, NO_MEMORY),
    REQUEST(IPC_SET, IN(2, struct msqid_ds)),
    REQUEST(IPC_INFO, OUT(2, struct msginfo)),
    REQUEST(MSG_INFO, OUT(2, struct msginfo)),
    REQUESTS(IPC_STAT, MSG_STAT_ANY, OUT(2, struct msqid_ds)),
    OTHER_REQUESTS(NO_MEMORY),
};

static const struct request semctl_requests[] = {
    REQUEST(IPC_RMID, NO_MEMORY),
    REQUEST(IPC_SET, IN(3, struct semid_ds)),
    REQUEST(IPC_INFO, OUT(3, struct seminfo)),
    REQUEST(SEM_INFO, OUT(3, struct seminfo)),
    REQUEST(GETALL, SEMAPHORE_VALUES(SPAN_WRITE)),
    REQUEST(SETALL, SEMAPHORE_VALUES(SPAN_READ)),
    REQUESTS(GETPID, SETVAL, NO_MEMORY),
    REQUESTS(IPC_STAT, SEM_STAT_ANY, OUT(3, struct semid_ds)),
    OTHER_REQUESTS(NO_MEMORY),
};

static const struct request shmctl_requests[] = {
    REQUEST(IPC_RMID, NO_MEMORY),
    REQUEST(IPC_SET, IN(2, struct shmid_ds)),
    REQUEST(IPC_INFO, OUT(2, struct shminfo)),
    REQUEST(SHM_INFO, OUT(2, struct shm_info)),
    REQUESTS(SHM_LOCK, SHM_UNLOCK, NO_MEMORY),
    REQUESTS(IPC_STAT, SHM_STAT_ANY, OUT(2, struct shmid_ds)),
    OTHER_REQUESTS(NO_MEMORY),
};

#define REGISTER_SET(how, when)                                                                                        \
    IN_IF(PERMITTED, 3, struct iovec),                                                                                 \
        COUNTED(how, when, MEMBER(3, struct iovec, iov_base), MEMBER(3, struct iovec, iov_len),                        \
                MEMBER(3, struct iovec, iov_len), char),                                                               \
        OUT(PAST(3, offsetof(struct iovec, iov_len)), size_t)

static const struct request ptrace_requests[] = {
    REQUEST(PTRACE_TRACEME, NO_MEMORY),
    REQUESTS(PTRACE_PEEKTEXT, PTRACE_PEEKUSER, OUT(3, long)),
    REQUESTS(PTRACE_POKETEXT, PTRACE_SINGLESTEP, NO_MEMORY),
    REQUEST(PTRACE_GETREGS, OUT(3, struct user_regs_struct)),
    REQUEST(PTRACE_SETREGS, IN_IF(PERMITTED, 3, struct user_regs_struct)),
    REQUEST(PTRACE_GETFPREGS, OUT(3, struct user_fpregs_struct)),
    REQUEST(PTRACE_SETFPREGS, IN_IF(PERMITTED, 3, struct user_fpregs_struct)),
    REQUESTS(PTRACE_ATTACH, PTRACE_DETACH, NO_MEMORY),
    REQUEST(PTRACE_SYSCALL, NO_MEMORY),
    REQUEST(PTRACE_SETOPTIONS, NO_MEMORY),
    REQUEST(PTRACE_GETEVENTMSG, OUT(3, unsigned long)),
    REQUEST(PTRACE_GETSIGINFO, OUT(3, siginfo_t)),
    REQUEST(PTRACE_SETSIGINFO, IN_IF(PERMITTED, 3, kernel_siginfo)),
    REQUESTS(PTRACE_SEIZE, PTRACE_LISTEN, NO_MEMORY),
    REQUEST(PTRACE_GETREGSET, REGISTER_SET(SPAN_WRITE, SUCCESS)),
    REQUEST(PTRACE_SETREGSET, REGISTER_SET(SPAN_READ, PERMITTED)),
    REQUEST(PTRACE_PEEKSIGINFO, IN_IF(PERMITTED, 2, struct __ptrace_peeksiginfo_args),
            RECEIVES(3, MEMBER(2, struct __ptrace_peeksiginfo_args, nr), siginfo_t)),
    REQUEST(PTRACE_GETSIGMASK, OUT(3, kernel_sigset)),
    REQUEST(PTRACE_SETSIGMASK, IN_IF(VALID, 3, kernel_sigset)),
    REQUEST(PTRACE_SECCOMP_GET_FILTER, COMPARED),
    REQUEST(PTRACE_GET_SYSCALL_INFO, RECEIVES(3, 2, char)),
    REQUEST(KERNEL_PTRACE_GET_RSEQ_CONFIGURATION, RECEIVES(3, 2, char)),
    REQUEST(KERNEL_PTRACE_SET_SYSCALL_USER_DISPATCH_CONFIG, IN_IF(PERMITTED, 3, struct kernel_ptrace_sud_config)),
    REQUEST(KERNEL_PTRACE_GET_SYSCALL_USER_DISPATCH_CONFIG, OUT(3, struct kernel_ptrace_sud_config)),
    REQUEST(PTRACE_GET_THREAD_AREA, OUT(3, struct user_desc)),
    REQUEST(PTRACE_SET_THREAD_AREA, IN_IF(PERMITTED, 3, struct user_desc)),
    REQUEST(PTRACE_ARCH_PRCTL, BY_REQUEST(3, PTRACE_ARCH_PRCTL)),
    REQUESTS(PTRACE_SYSEMU, PTRACE_SINGLEBLOCK, NO_MEMORY),
    OTHER_REQUESTS(UNKNOWN(2), UNKNOWN_BUFFER(3, 2)),
};

static const struct request ptrace_arch_prctl_requests[] = {
    REQUESTS(ARCH_SET_GS, ARCH_SET_FS, NO_MEMORY),
    REQUESTS(ARCH_GET_FS, ARCH_GET_GS, OUT(2, uint64_t)),
    OTHER_REQUESTS(UNKNOWN(2)),
};

static const struct request seccomp_requests[] = {
    REQUEST(SECCOMP_SET_MODE_STRICT, NO_MEMORY),
    REQUEST(SECCOMP_SET_MODE_FILTER, FILTER_PROGRAM(2)),
    REQUEST(SECCOMP_GET_ACTION_AVAIL, IN(2, uint32_t)),
    REQUEST(SECCOMP_GET_NOTIF_SIZES, OUT(2, struct seccomp_notif_sizes)),
    OTHER_REQUESTS(UNKNOWN(2)),
};

static const struct request keyctl_requests[] = {
    REQUEST(KEYCTL_GET_KEYRING_ID, NO_MEMORY),
    REQUEST(KEYCTL_JOIN_SESSION_KEYRING, STRING(1)),
    REQUEST(KEYCTL_UPDATE, IN_ARRAY_UP_TO(2, 3, char, 4096)),
    REQUEST(KEYCTL_DESCRIBE, RECEIVES_WHOLE(2, 3)),
    REQUESTS(KEYCTL_REVOKE, KEYCTL_UNLINK, NO_MEMORY),
    REQUEST(KEYCTL_SEARCH, STRING(2), STRING(3)),
    REQUEST(KEYCTL_READ, RECEIVES_WHOLE(2, 3)),
    REQUEST(KEYCTL_INSTANTIATE, IN_ARRAY_IF(PERMITTED, 2, 3, char)),
    REQUEST(KEYCTL_GET_SECURITY, RECEIVES(2, 3, char)),
    REQUESTS(KEYCTL_NEGATE, KEYCTL_REJECT, NO_MEMORY),
    REQUESTS(KEYCTL_INVALIDATE, KEYCTL_GET_PERSISTENT, NO_MEMORY),
    REQUEST(KEYCTL_RESTRICT_KEYRING, STRING(2), STRING(3)),
    REQUEST(KEYCTL_MOVE, NO_MEMORY),
    REQUEST(KEYCTL_CAPABILITIES, OUT_ARRAY(1, 2, char)),
    REQUEST(KEYCTL_WATCH_KEY, NO_MEMORY),
    OTHER_REQUESTS(UNKNOWN_ARGUMENTS),
};

static const struct request kcmp_requests[] = {
    REQUEST(KCMP_EPOLL_TFD, IN_IF(PERMITTED, 4, struct kcmp_epoll_slot)),
    OTHER_REQUESTS(NO_MEMORY),
};

static const struct request lsm_get_requests[] = {
    REQUEST(KERNEL_LSM_FLAG_SINGLE, IN(1, kernel_lsm_ctx)),
    OTHER_REQUESTS(NO_MEMORY),
};

/* The value points to a cookie, which the kernel sends back through a socket. */
static const struct request mq_notify_requests[] = {
    REQUEST(SIGEV_THREAD, IN_IF(ANY_RESULT, MEMBER(1, struct sigevent, sigev_value.sival_ptr), char[32])),
    OTHER_REQUESTS(NO_MEMORY),
};

#define QUOTA_COMMAND(command, ...)                                                                                    \
    REQUESTS(QCMD((uint32_t)(command), 0), QCMD((uint32_t)(command), SUBCMDMASK), __VA_ARGS__)

static const struct request quotactl_requests[] = {
    QUOTA_COMMAND(Q_SYNC, NO_MEMORY),
    QUOTA_COMMAND(Q_QUOTAOFF, NO_MEMORY),
    QUOTA_COMMAND(Q_GETFMT, OUT(3, uint32_t)),
    QUOTA_COMMAND(Q_GETINFO, OUT(3, struct if_dqinfo)),
    QUOTA_COMMAND(Q_GETQUOTA, OUT(3, struct if_dqblk)),
    QUOTA_COMMAND(Q_GETNEXTQUOTA, OUT(3, struct if_nextdqblk)),
    OTHER_REQUESTS(UNKNOWN(3)),
};

static const struct request fsconfig_requests[] = {
    REQUEST(FSCONFIG_SET_BINARY, IN_ARRAY_UP_TO(3, 4, char, 1024 * 1024)),
    REQUESTS(FSCONFIG_SET_STRING, FSCONFIG_SET_PATH_EMPTY, STRING(3)),
    OTHER_REQUESTS(NO_MEMORY),
};

static const struct request landlock_rule_requests[] = {
    REQUEST(KERNEL_LANDLOCK_RULE_PATH_BENEATH, IN(2, kernel_landlock_path_beneath_attr)),
    REQUEST(KERNEL_LANDLOCK_RULE_NET_PORT, IN(2, kernel_landlock_net_port_attr)),
    OTHER_REQUESTS(UNKNOWN(2)),
};

static const struct request reboot_requests[] = {
    REQUEST(LINUX_REBOOT_CMD_RESTART2, SHORT_STRING(3, 255)),
    OTHER_REQUESTS(NO_MEMORY),
};

/* No header names the requests of these three. */
static const struct request modify_ldt_requests[] = {
    REQUEST(0, RECEIVES(1, 2, char)),
    REQUEST(2, RECEIVES(1, 2, char)),
    OTHER_REQUESTS(IN_ROOM(1, 2, struct user_desc)),
};

static const struct request sysfs_requests[] = {REQUEST(1, STRING(1)), REQUEST(2, COMPARED), OTHER_REQUESTS(NO_MEMORY)};

static const struct request syslog_requests[] = {REQUESTS(2, 4, RECEIVES(1, 2, char)), OTHER_REQUESTS(NO_MEMORY)};

static const struct request *const families[] = {
    [FAMILY_ARCH_PRCTL] = arch_prctl_requests,
    [FAMILY_ENCRYPTION_POLICY] = encryption_policy_requests,
    [FAMILY_EPOLL_CTL] = epoll_ctl_requests,
    [FAMILY_FCNTL] = fcntl_requests,
    [FAMILY_FSCONFIG] = fsconfig_requests,
    [FAMILY_FUTEX] = futex_requests,
    [FAMILY_GETSOCKOPT] = getsockopt_requests,
    [FAMILY_IOCTL] = ioctl_requests,
    [FAMILY_KCMP] = kcmp_requests,
    [FAMILY_KEYCTL] = keyctl_requests,
    [FAMILY_LANDLOCK_RULE] = landlock_rule_requests,
    [FAMILY_LSM_GET] = lsm_get_requests,
    [FAMILY_MODIFY_LDT] = modify_ldt_requests,
    [FAMILY_MQ_NOTIFY] = mq_notify_requests,
    [FAMILY_MSGCTL] = msgctl_requests,
    [FAMILY_PRCTL] = prctl_requests,
    [FAMILY_PRCTL_MM] = prctl_mm_requests,
    [FAMILY_PRCTL_SCHED_CORE] = prctl_sched_core_requests,
    [FAMILY_PRCTL_SECCOMP] = prctl_seccomp_requests,
    [FAMILY_PTRACE] = ptrace_requests,
    [FAMILY_PTRACE_ARCH_PRCTL] = ptrace_arch_prctl_requests,
    [FAMILY_QUOTACTL] = quotactl_requests,
    [FAMILY_REBOOT] = reboot_requests,
    [FAMILY_SECCOMP] = seccomp_requests,
    [FAMILY_SEMCTL] = semctl_requests,
    [FAMILY_SETSOCKOPT] = setsockopt_requests,
    [FAMILY_SHMCTL] = shmctl_requests,
    [FAMILY_SYSFS] = sysfs_requests,
    [FAMILY_SYSLOG] = syslog_requests,
};

static uint32_t request_number(const struct shape_walk *walk, enum request_family family)
{
    const uint32_t number = (uint32_t)walk->count;
    const uint32_t level = (uint32_t)walk->call->args[1];
    if (family == FAMILY_FUTEX)
        return number & ~(uint32_t)(FUTEX_PRIVATE_FLAG | FUTEX_CLOCK_REALTIME);
    if (family == FAMILY_GETSOCKOPT || family == FAMILY_SETSOCKOPT)
        return (level | number) <= UINT16_MAX ? SOCKET_OPTION(level, number) : UINT32_MAX;
    return number;
}

void walk_request(struct shape_walk *walk, const struct shape *shape)
{
    const uint32_t number = request_number(walk, shape->family);
    const struct request *row = families[shape->family];
    while (number < row->first || number > row->last)
        row++;
    walk_shapes(walk, row->shapes, MAX_REQUEST_SHAPES);
}
