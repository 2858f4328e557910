#include "record/attach/seccomp.h"

#include "kernel/calls.h"
#include "kernel/constants.h"
#include "record/attach/tracee.h"
#include "record/host/proc.h"
#include "trace/model/event.h"

#include <errno.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <unistd.h>

#define TIMEOUT_US (10 * G_TIME_SPAN_SECOND)

/* What dlopen and the runtime call, with the arguments that filters commonly look at. */
static const int plain_calls[] = {
    SYS_access,
    SYS_clock_gettime,
    SYS_close,
    SYS_connect,
    SYS_fstat,
    SYS_futex,
    SYS_getcwd,
    SYS_getpid,
    SYS_getppid,
    SYS_gettid,
    SYS_kill,
    SYS_madvise,
    SYS_membarrier,
    SYS_mremap,
    SYS_munmap,
    SYS_newfstatat,
    SYS_open,
    SYS_openat,
    SYS_ppoll,
    SYS_pread64,
    SYS_read,
    SYS_readlink,
    SYS_recvmsg,
    SYS_rseq,
    SYS_rt_sigaction,
    SYS_rt_sigprocmask,
    SYS_rt_sigreturn,
    SYS_rt_tgsigqueueinfo,
    SYS_sched_yield,
    SYS_sendto,
    SYS_sigaltstack,
    SYS_stat,
    SYS_tgkill,
    SYS_rt_sigpending,
    SYS_restart_syscall,
    SYS_get_robust_list,
    SYS_brk,
    SYS_fcntl,
    SYS_lseek,
};
static const int key_calls[] = {SYS_pkey_alloc, SYS_pkey_free, SYS_pkey_mprotect};
static const struct seccomp_data other_calls[] = {
    {.nr = SYS_mmap, .args = {[2] = PROT_READ | PROT_WRITE | PROT_EXEC}},
    {.nr = SYS_mprotect, .args = {[2] = PROT_READ | PROT_WRITE | PROT_EXEC}},
    {.nr = SYS_prctl, .args = {KERNEL_PR_SET_SYSCALL_USER_DISPATCH, KERNEL_PR_SYS_DISPATCH_ON}},
    {.nr = SYS_socket, .args = {AF_UNIX, SOCK_STREAM}},
};

static uint32_t compute(uint16_t operation, uint32_t a, uint32_t b)
{
    switch (operation) {
    case BPF_ADD:
        return a + b;
    case BPF_SUB:
        return a - b;
    case BPF_MUL:
        return a * b;
    case BPF_DIV:
        return b != 0 ? a / b : 0;
    case BPF_AND:
        return a & b;
    case BPF_OR:
        return a | b;
    case BPF_XOR:
        return a ^ b;
    case BPF_LSH:
        return a << b % 32;
    case BPF_RSH:
        return a >> b % 32;
    default:
        return -a;
    }
}

static uint32_t jump_distance(const struct sock_filter *step, uint32_t a, uint32_t b)
{
    switch (BPF_OP(step->code)) {
    case BPF_JA:
        return step->k;
    case BPF_JEQ:
        return a == b ? step->jt : step->jf;
    case BPF_JGT:
        return a > b ? step->jt : step->jf;
    case BPF_JGE:
        return a >= b ? step->jt : step->jf;
    default:
        return (a & b) != 0 ? step->jt : step->jf;
    }
}

static uint32_t load(const struct sock_filter *step, const struct seccomp_data *call, const uint32_t *memory)
{
    uint32_t word = step->k;
    if (BPF_MODE(step->code) == BPF_ABS) {
        memcpy(&word, (const char *)call + step->k, sizeof word);
    } else if (BPF_MODE(step->code) == BPF_MEM) {
        word = memory[step->k];
    }
    return BPF_MODE(step->code) == BPF_LEN ? sizeof *call : word;
}

/* The kernel has checked the program: it stays in bounds, and ends. */
static uint32_t run_filter(const struct sock_filter *step, const struct seccomp_data *call)
{
    uint32_t memory[BPF_MEMWORDS] = {0};
    uint32_t a = 0;
    for (uint32_t x = 0; BPF_CLASS(step->code) != BPF_RET; step++) {
        const unsigned class = BPF_CLASS(step->code);
        const uint32_t operand = BPF_SRC(step->code) == BPF_X ? x : step->k;
        if (class == BPF_LD || class == BPF_LDX) {
            *(class == BPF_LD ? &a : &x) = load(step, call, memory);
        } else if (class == BPF_ST || class == BPF_STX) {
            memory[step->k] = class == BPF_ST ? a : x;
        } else if (class == BPF_ALU) {
            a = compute(BPF_OP(step->code), a, operand);
        } else if (class == BPF_JMP) {
            step += jump_distance(step, a, operand);
        } else {
            a = x = BPF_MISCOP(step->code) == BPF_TAX ? a : x;
        }
    }
    return BPF_RVAL(step->code) == BPF_A ? a : step->k;
}

static bool is_fatal(const struct sock_filter *filter, struct seccomp_data call)
{
    call.arch = AUDIT_ARCH_X86_64;
    const uint32_t action = run_filter(filter, &call) & SECCOMP_RET_ACTION_FULL;
    return action == SECCOMP_RET_KILL_PROCESS || action == SECCOMP_RET_KILL_THREAD || action == SECCOMP_RET_TRAP;
}

/* The number of a call for which the filter kills or traps, or -1. */
static int fatal_call(const struct sock_filter *filter, bool uses_keys)
{
    int found = -1;
    for (size_t i = 0; uses_keys && i < G_N_ELEMENTS(key_calls); i++) {
        found = is_fatal(filter, (struct seccomp_data){.nr = key_calls[i]}) ? key_calls[i] : found;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(plain_calls); i++) {
        found = is_fatal(filter, (struct seccomp_data){.nr = plain_calls[i]}) ? plain_calls[i] : found;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(other_calls); i++) {
        found = is_fatal(filter, other_calls[i]) ? other_calls[i].nr : found;
    }
    return found;
}

static bool check_filters(const struct target *target, pid_t tid, bool uses_keys, GError **error)
{
    struct sock_filter filter[BPF_MAXINSNS] = {{0}};
    for (uintptr_t index = 0; ptrace(PTRACE_SECCOMP_GET_FILTER, tid, (void *)index, filter) > 0; index++) {
        const int call = fatal_call(filter, uses_keys);
        if (call >= 0) {
            const char *name = syscall_name((unsigned)call);
            return fail_with(error, "the seccomp filter of process %d would kill it when the runtime calls %s; %s",
                             target->pid, name,
                             g_str_has_prefix(name, "pkey") ? "use --backend mprotect"
                                                            : "start it under `ichnaea record --paused` instead");
        }
    }
    return errno == ENOENT || errno == ESRCH ||
           fail_with(error,
                     "process %d has a seccomp filter that might kill it when the runtime makes a system call, and "
                     "checking the filter needs CAP_SYS_ADMIN; use sudo, or start it under `ichnaea record --paused`",
                     target->pid);
}

bool seccomp_check(const struct target *target, bool uses_keys, GError **error)
{
    /* A thread with no more filters than we have is assumed to have the same ones, as in a container. */
    const uint64_t ours = thread_status_number(getpid(), "Seccomp_filters", 10);
    g_autoptr(GArray) threads = proc_threads(target->pid);
    bool fine = true;
    for (guint i = 0; fine && i < threads->len; i++) {
        const pid_t tid = g_array_index(threads, pid_t, i);
        if (thread_status_number(tid, "Seccomp", 10) == SECCOMP_MODE_STRICT) {
            return fail_with(error, "process %d is in strict seccomp mode, where loading the runtime would kill it",
                             target->pid);
        }
        struct tracee tracee;
        if (thread_status_number(tid, "Seccomp_filters", 10) > ours && tracee_seize(&tracee, tid) == 0) {
            tracee_wait(&tracee, target, g_get_monotonic_time() + TIMEOUT_US);
            fine = check_filters(target, tid, uses_keys, error);
            tracee_restore_and_detach(&tracee);
        }
    }
    return fine;
}
