#include "record/inject/remote_calls.h"

#include "base/file_io.h"
#include "kernel/calls.h"

#include <errno.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#define PEEKED_SIGNALS 8

/* The stub makes the call whose number is in r11, since a return from exec overwrites rax. It then stops for us, with
 * the result in r8, by sending itself SIGWINCH: unlike a trap, that does no harm if we have died. In that case it goes
 * on to restore the state that lies behind it. */
extern const char call_stub[], call_stub_report[], call_stub_stopped[], call_stub_end[];

struct saved_state {
    uint64_t mask_for_stop;
    uint64_t mask;
    uint64_t rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11;
    uint64_t rip;
};

bool remote_await_stop(idtype_t kind, pid_t tid, siginfo_t *stop)
{
    const int own_tracees = (int)(__WALL | __WNOTHREAD);
    for (*stop = (siginfo_t){0}; stop->si_pid == 0;) {
        if (TEMP_FAILURE_RETRY(waitid(kind, (id_t)tid, stop, WEXITED | WSTOPPED | WNOWAIT | own_tracees)) != 0 ||
            stop->si_code != CLD_TRAPPED || waitid(kind, (id_t)tid, stop, WSTOPPED | WNOHANG | own_tracees) != 0) {
            return false;
        }
    }
    return true;
}

void *remote_stop_signal(const siginfo_t *stop)
{
    return (void *)(uintptr_t)(stop->si_status < NSIG ? stop->si_status : 0);
}

static bool has_own_winch(pid_t tid)
{
    siginfo_t queued[PEEKED_SIGNALS];
    struct __ptrace_peeksiginfo_args range = {.nr = PEEKED_SIGNALS};
    for (long count = 0; (count = ptrace(PTRACE_PEEKSIGINFO, tid, &range, queued)) > 0; range.off += (uint64_t)count) {
        for (long i = 0; i < count; i++) {
            if (queued[i].si_signo == SIGWINCH) {
                return true;
            }
        }
    }
    return false;
}

bool remote_calls_begin(struct remote_thread *thread, uint64_t spare)
{
    const struct user_regs_struct *regs = &thread->regs;
    const struct saved_state state = {~(UINT64_C(1) << (SIGWINCH - 1)),
                                      thread->mask,
                                      regs->rax,
                                      regs->rcx,
                                      regs->rdx,
                                      regs->rsi,
                                      regs->rdi,
                                      regs->r8,
                                      regs->r9,
                                      regs->r10,
                                      regs->r11,
                                      regs->rip};
    const size_t code_size = (size_t)(call_stub_end - call_stub);
    uint8_t bytes[REMOTE_STUB_ROOM] = {0};
    g_assert(code_size + sizeof state <= sizeof bytes);
    memcpy(bytes, call_stub, code_size);
    memcpy(bytes + code_size, &state, sizeof state);
    thread->stub = spare;
    thread->had_winch = has_own_winch(thread->tid);
    return file_read_at(thread->memory, spare, thread->displaced, sizeof thread->displaced) &&
           file_write_at(thread->memory, spare, bytes, sizeof bytes);
}

static int64_t run(const struct remote_thread *thread, struct user_regs_struct regs)
{
    const uint64_t everything = UINT64_MAX;
    const uint64_t stopped = thread->stub + (size_t)(call_stub_stopped - call_stub);
    regs.orig_rax = UINT64_MAX;
    ptrace(PTRACE_SETREGS, thread->tid, NULL, &regs);
    ptrace(PTRACE_SETSIGMASK, thread->tid, (void *)sizeof everything, &everything);
    /* A SIGSTOP is passed on, and takes effect when we detach. */
    for (siginfo_t stop = {0}; stop.si_status != SIGWINCH || regs.rip != stopped;) {
        if (ptrace(PTRACE_CONT, thread->tid, NULL, remote_stop_signal(&stop)) != 0 ||
            !remote_await_stop(P_PID, thread->tid, &stop) || ptrace(PTRACE_GETREGS, thread->tid, NULL, &regs) != 0) {
            return -ESRCH;
        }
    }
    return (int64_t)regs.r8;
}

int64_t remote_call(const struct remote_thread *thread, uint64_t number, const uint64_t args[6])
{
    struct user_regs_struct regs = thread->regs;
    regs.rip = thread->stub;
    regs.r11 = number;
    regs.rdi = args[0];
    regs.rsi = args[1];
    regs.rdx = args[2];
    regs.r10 = args[3];
    regs.r8 = args[4];
    regs.r9 = args[5];
    return run(thread, regs);
}

int64_t remote_run(const struct remote_thread *thread, uint64_t code)
{
    struct user_regs_struct regs = thread->regs;
    regs.rip = code;
    return run(thread, regs);
}

uint64_t remote_report_address(const struct remote_thread *thread)
{
    return thread->stub + (size_t)(call_stub_report - call_stub);
}

void remote_calls_end(const struct remote_thread *thread, const struct user_regs_struct *regs)
{
    ptrace(PTRACE_SETSIGMASK, thread->tid, (void *)sizeof thread->mask, &thread->mask);
    ptrace(PTRACE_SETREGS, thread->tid, NULL, regs);
    file_write_at(thread->memory, thread->stub, thread->displaced, sizeof thread->displaced);
    if (thread->had_winch) {
        syscall(SYS_tkill, thread->tid, SIGWINCH);
    }
}
