#include "record/attach/tracee.h"

#include "base/file_io.h"
#include "format/attach.h"
#include "kernel/calls.h"
#include "kernel/constants.h"
#include "kernel/structs.h"
#include "record/host/proc.h"

#include <errno.h>
#include <linux/rseq.h>
#include <signal.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#define CALL_STOP (SIGTRAP | 0x80)
#define EVENT_SHIFT 16
#define POLL_NS 2000000L
#define PEEKED_SIGNALS 8
#define MOVE_TO_EAX 0xb8U

int tracee_seize(struct tracee *tracee, pid_t tid)
{
    *tracee = (struct tracee){.tid = tid, .state = TRACEE_GONE};
    if (ptrace(PTRACE_SEIZE, tid, NULL, (void *)PTRACE_O_TRACESYSGOOD) != 0) {
        return errno;
    }
    tracee->state = TRACEE_RUNNING;
    ptrace(PTRACE_INTERRUPT, tid, NULL, NULL);
    return 0;
}

bool tracee_check(const struct tracee *tracee, GError **error)
{
    struct kernel_ptrace_sud_config dispatch = {0};
    syscall(SYS_ptrace, KERNEL_PTRACE_GET_SYSCALL_USER_DISPATCH_CONFIG, tracee->tid, sizeof dispatch, &dispatch);
    return (tracee->regs.gs_base == 0 && dispatch.mode == 0) ||
           fail_with(error,
                     "thread %d uses %s, which the runtime needs for itself; if libichnaea.so is preloaded there, "
                     "start the program without it",
                     tracee->tid, dispatch.mode != 0 ? "syscall user dispatch" : "the GS register");
}

static struct kernel_ptrace_rseq_configuration rseq_of(const struct tracee *tracee)
{
    struct kernel_ptrace_rseq_configuration configuration = {0};
    syscall(SYS_ptrace, KERNEL_PTRACE_GET_RSEQ_CONFIGURATION, tracee->tid, sizeof configuration, &configuration);
    return configuration;
}

void tracee_find_rseq(const struct tracee *tracee, int64_t *offset, uint64_t *size)
{
    const struct kernel_ptrace_rseq_configuration configuration = rseq_of(tracee);
    *offset = (int64_t)(configuration.rseq_abi_pointer - tracee->regs.fs_base);
    *size = configuration.rseq_abi_pointer != 0 ? configuration.rseq_abi_size : 0;
}

/* The kernel would abort a restartable sequence, but will not see the thread in it once we have moved it. */
static void abort_sequence(struct tracee *tracee, const struct target *target)
{
    const uint64_t area = rseq_of(tracee).rseq_abi_pointer;
    uint64_t current = 0;
    struct rseq_cs sequence;
    if (area != 0 && file_read_at(target->memory, area + offsetof(struct rseq, rseq_cs), &current, sizeof current) &&
        current != 0 && file_read_at(target->memory, current, &sequence, sizeof sequence) &&
        tracee->regs.rip - sequence.start_ip < sequence.post_commit_offset) {
        tracee->regs.rip = sequence.abort_ip;
    }
}

/* These calls fail with EINTR after any stop. They have had no effect by then, so they can be restarted like the
 * others. */
static bool fails_when_stopped(uint64_t number)
{
    switch (number) {
    case SYS_epoll_wait:
    case SYS_epoll_pwait:
    case SYS_epoll_pwait2:
    case SYS_rt_sigtimedwait:
    case SYS_semop:
    case SYS_semtimedop:
    case SYS_io_getevents:
    case SYS_io_uring_enter:
    /* On a socket with a timeout. */
    case SYS_accept:
    case SYS_accept4:
    case SYS_read:
    case SYS_readv:
    case SYS_recvfrom:
    case SYS_recvmsg:
    case SYS_recvmmsg:
    case SYS_write:
    case SYS_writev:
    case SYS_sendto:
    case SYS_sendmsg:
    case SYS_sendmmsg:
        return true;
    default:
        return false;
    }
}

/* If the call was restarted before, the kernel names only restart_syscall. The original number is then looked for in a
 * `mov` to eax just before the instruction. */
static uint64_t first_call(const struct tracee *tracee, const struct target *target)
{
    uint8_t code[40];
    uint32_t number = 0;
    if (tracee->regs.orig_rax != SYS_restart_syscall ||
        !file_read_at(target->memory, tracee->regs.rip - SYSCALL_INSTRUCTION_SIZE - sizeof code, code, sizeof code)) {
        return tracee->regs.orig_rax;
    }
    for (size_t at = sizeof code - sizeof number; at-- > 0;) {
        memcpy(&number, &code[at + 1], sizeof number);
        if (code[at] == MOVE_TO_EAX &&
            (number == SYS_poll || number == SYS_nanosleep || number == SYS_clock_nanosleep || number == SYS_futex)) {
            return number;
        }
    }
    return SYS_restart_syscall;
}

static void note_stop(struct tracee *tracee, const struct target *target)
{
    ptrace(PTRACE_GETREGS, tracee->tid, NULL, &tracee->regs);
    ptrace(PTRACE_GETSIGMASK, tracee->tid, (void *)sizeof tracee->mask, &tracee->mask);
    abort_sequence(tracee, target);
    tracee->call = first_call(tracee, target);
    if ((int64_t)tracee->regs.rax == -EINTR && fails_when_stopped(tracee->regs.orig_rax)) {
        tracee->regs.rax = (uint64_t)RESTART_IF_UNHANDLED;
        ptrace(PTRACE_SETREGS, tracee->tid, NULL, &tracee->regs);
    }
}

/* A fault that is queued must be delivered where it happened. */
static bool has_queued_fault(const struct tracee *tracee)
{
    struct __ptrace_peeksiginfo_args range = {.nr = PEEKED_SIGNALS};
    siginfo_t queued[PEEKED_SIGNALS];
    for (long i = ptrace(PTRACE_PEEKSIGINFO, tracee->tid, &range, queued); i-- > 0;) {
        const int number = queued[i].si_signo;
        if (queued[i].si_code > 0 && (number == SIGSEGV || number == SIGBUS || number == SIGILL || number == SIGFPE ||
                                      number == SIGTRAP || number == SIGSYS)) {
            return true;
        }
    }
    return false;
}

static void handle_status(struct tracee *tracee, const struct target *target, int status)
{
    const int number = WSTOPSIG(status);
    const bool is_event = status >> EVENT_SHIFT == PTRACE_EVENT_STOP;
    void *const signal = (void *)(uintptr_t)(is_event ? 0 : number);
    if (!WIFSTOPPED(status)) {
        tracee->state = TRACEE_GONE;
    } else if (number == CALL_STOP) {
        tracee->state = TRACEE_AT_CALL;
    } else if (tracee->changed) {
        ptrace(PTRACE_SYSCALL, tracee->tid, NULL, signal);
    } else if (!is_event) {
        ptrace(PTRACE_INTERRUPT, tracee->tid, NULL, NULL);
        ptrace(PTRACE_CONT, tracee->tid, NULL, signal);
    } else if (number == SIGTRAP && has_queued_fault(tracee)) {
        ptrace(PTRACE_CONT, tracee->tid, NULL, NULL);
    } else {
        tracee->state = number == SIGTRAP ? TRACEE_STOPPED : TRACEE_SUSPENDED;
        note_stop(tracee, target);
    }
}

bool tracee_wait(struct tracee *tracee, const struct target *target, gint64 deadline)
{
    sigset_t child_signal;
    sigemptyset(&child_signal);
    sigaddset(&child_signal, SIGCHLD);
    while (tracee->state == TRACEE_RUNNING) {
        int status = 0;
        const pid_t changed = waitpid(tracee->tid, &status, WNOHANG | __WALL);
        if (changed > 0) {
            handle_status(tracee, target, status);
        } else if (changed == 0 && g_get_monotonic_time() >= deadline) {
            return false;
        } else if (changed < 0 ||
                   /* The end of a main thread is not reported while others live. */
                   (sigtimedwait(&child_signal, NULL, &(struct timespec){.tv_nsec = POLL_NS}) < 0 &&
                    tracee->tid == target->pid && thread_state(tracee->tid) == 'Z')) {
            tracee->state = TRACEE_GONE;
        }
    }
    return true;
}

bool tracee_redirect(struct tracee *tracee, const struct user_regs_struct *regs)
{
    enum { DIRECTION_FLAG = 0x400, ALIGNMENT_FLAG = 0x40000 };
    const uint64_t everything = UINT64_MAX;
    struct user_regs_struct fresh = *regs;
    fresh.orig_rax = UINT64_MAX;
    fresh.eflags &= ~(uint64_t)(DIRECTION_FLAG | ALIGNMENT_FLAG);
    tracee->changed = true;
    return ptrace(PTRACE_SETREGS, tracee->tid, NULL, &fresh) == 0 &&
           ptrace(PTRACE_SETSIGMASK, tracee->tid, (void *)sizeof everything, &everything) == 0;
}

bool tracee_run_to_call(struct tracee *tracee, const struct target *target, gint64 deadline,
                        struct user_regs_struct *regs)
{
    tracee->state = TRACEE_RUNNING;
    ptrace(PTRACE_SYSCALL, tracee->tid, NULL, NULL);
    return tracee_wait(tracee, target, deadline) && tracee->state == TRACEE_AT_CALL &&
           ptrace(PTRACE_GETREGS, tracee->tid, NULL, regs) == 0;
}

void tracee_detach(struct tracee *tracee)
{
    if (tracee->state != TRACEE_GONE && tracee->state != TRACEE_RUNNING) {
        ptrace(PTRACE_DETACH, tracee->tid, NULL, NULL);
        tracee->state = TRACEE_GONE;
    }
}

/* Detaching sends the thread through the kernel's signal code, which restarts the call that the registers name. */
void tracee_restore_and_detach(struct tracee *tracee)
{
    if (tracee->changed && tracee->state != TRACEE_GONE) {
        ptrace(PTRACE_SETSIGMASK, tracee->tid, (void *)sizeof tracee->mask, &tracee->mask);
        ptrace(PTRACE_SETREGS, tracee->tid, NULL, &tracee->regs);
    }
    tracee_detach(tracee);
}

int64_t tracee_restart_code(const struct tracee *tracee)
{
    const int64_t result = (int64_t)tracee->regs.rax;
    const bool restarts = result == RESTART_IF_ASKED || result == RESTART_ALWAYS || result == RESTART_IF_UNHANDLED ||
                          result == RESTART_REMAINDER;
    return (int64_t)tracee->regs.orig_rax >= 0 && restarts ? result : 0;
}

struct user_regs_struct tracee_resume_registers(const struct tracee *tracee)
{
    struct user_regs_struct regs = tracee->regs;
    if (tracee_restart_code(tracee) != 0) {
        regs.rax = tracee->call;
        regs.rip -= SYSCALL_INSTRUCTION_SIZE;
    }
    return regs;
}

struct remote_thread tracee_lend(const struct tracee *tracee, const struct target *target)
{
    return (struct remote_thread){
        .tid = tracee->tid, .memory = target->memory, .regs = tracee_resume_registers(tracee), .mask = tracee->mask};
}
