#include "runtime/process/remote.h"

#include "format/writer.h"
#include "runtime/base/control_signal.h"
#include "runtime/base/lock.h"
#include "runtime/base/runtime.h"
#include "runtime/process/process.h"

#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>

#define SYSCALL_STOP (SIGTRAP | 0x80)
#define DETACH_PATIENCE_NS UINT64_C(20000000000)

enum { FIRST_NAP_NS = 10000, NAP_NS = 1000000, NAPS_FOR_TRANSIT = 500, NAPS_FOR_START = 20000 };

enum outcome {
    TARGET_IS_FREE,
    TARGET_STAYS,
    TARGET_IS_UNSETTLED,  /* not known yet; the target must be examined, perhaps again */
    TARGET_IS_IN_TRANSIT, /* in exec or vfork, which it may never be seen to leave */
};

struct target {
    uint32_t tid;
    siginfo_t stop;
    uintptr_t block;
    uint64_t deadline_ns; /* for it to detach */
};

static uint64_t peek(const struct target *target, enum __ptrace_request request, uintptr_t address)
{
    uint64_t word = 0;
    SYS(ptrace, request, target->tid, address, &word);
    return word;
}

/* A whole word, of which a narrower field is the low end. */
#define PEEK_FIELD(target, base, type, field) peek(target, PTRACE_PEEKDATA, (base) + offsetof(type, field))
#define PEEK_REGISTER(target, name) peek(target, PTRACE_PEEKUSER, offsetof(struct user_regs_struct, name))

static bool is_overdue(const struct target *target)
{
    return target->deadline_ns != 0 && trace_host_clock().monotonic_ns > target->deadline_ns;
}

/* False if it has ended. This polls, since another thread's wait could consume the notification of the stop. */
static bool await_stop(struct target *target)
{
    for (uint64_t tries = 1; SYS(ptrace, PTRACE_GETSIGINFO, target->tid, 0, &target->stop) != 0; tries++) {
        siginfo_t change = {0};
        if (SYS(waitid, P_PID, target->tid, &change, WEXITED | WNOHANG | WNOWAIT | __WALL) != 0 ||
            (change.si_pid != 0 && change.si_code != CLD_TRAPPED)) {
            return false;
        }
        if (is_overdue(target)) {
            SYS(ptrace, PTRACE_INTERRUPT, target->tid);
        }
        sleep_ns(min_u64(NAP_NS, FIRST_NAP_NS * tries));
    }
    return true;
}

static bool is_at_event(const struct target *target)
{
    return target->stop.si_code >> 8 == PTRACE_EVENT_STOP;
}

static bool is_at_call(const struct target *target)
{
    return target->stop.si_signo == SIGTRAP && target->stop.si_code == SYSCALL_STOP;
}

/* Passes on the signal that it was about to get. */
static void resume(const struct target *target, enum __ptrace_request request)
{
    SYS(ptrace, request, target->tid, 0, is_at_event(target) || is_at_call(target) ? 0 : target->stop.si_signo);
}

static bool is_in_this_recording(const struct target *target)
{
    const uintptr_t enter = PEEK_FIELD(target, target->block, struct thread, enter);
    const uintptr_t its_runtime = enter + ((uintptr_t)&runtime - (uintptr_t)thread_entry_point);
    const uintptr_t trace = PEEK_FIELD(target, its_runtime, struct runtime, trace);
    return enter != 0 && PEEK_FIELD(target, trace, struct trace_header, token) == runtime.trace->token;
}

/* A detach ends with one of these calls. A stopped process stops again as that returns to the program. */
static bool has_departed(const struct target *target)
{
    const uint64_t call = is_at_call(target) ? PEEK_REGISTER(target, orig_rax) : 0;
    return (call == SYS_rt_sigreturn || call == SYS_restart_syscall) && PEEK_REGISTER(target, gs_base) != target->block;
}

static enum outcome run_until_detached(struct target *target, uint32_t pid)
{
    target->deadline_ns = trace_host_clock().monotonic_ns + DETACH_PATIENCE_NS;
    SYS(ptrace, PTRACE_POKEDATA, target->tid, target->block + offsetof(struct thread, debugger_waits), 1);
    control_signal_send_to(pid, target->tid);
    while (!has_departed(target)) {
        if (is_overdue(target)) {
            return TARGET_STAYS;
        }
        resume(target, PTRACE_SYSCALL);
        if (!await_stop(target)) {
            break;
        }
    }
    return TARGET_IS_FREE;
}

static enum outcome handle_stopped(const struct thread *thread, struct target *target)
{
    target->block = PEEK_REGISTER(target, gs_base);
    if (!is_in_this_recording(target)) {
        return TARGET_IS_FREE;
    }
    const bool is_stopped = is_at_event(target) && target->stop.si_signo != SIGTRAP;
    if ((uint32_t)PEEK_FIELD(target, target->block, struct thread, site) == SITE_INDEX_STARTING) {
        return is_stopped ? TARGET_STAYS : TARGET_IS_UNSETTLED;
    }
    const uintptr_t process = PEEK_FIELD(target, target->block, struct thread, process);
    const uint32_t its_pid = (uint32_t)PEEK_FIELD(target, process, struct process, pid);
    const bool is_leader = its_pid == (uint32_t)PEEK_FIELD(target, target->block, struct thread, tid);
    const bool is_in_sight =
        (uint32_t)PEEK_FIELD(target, process, struct process, pid_namespace) == thread->process->pid_namespace;
    const uint32_t pid = is_leader ? target->tid : its_pid;
    /* A crash reporter looks at its parent, whose recording matters most just then. */
    if ((!is_leader && !is_in_sight) || pid == SYS(getppid) ||
        (uint8_t)PEEK_FIELD(target, process, struct process, shares_parents_memory) != 0 ||
        (is_stopped && (uint32_t)PEEK_FIELD(target, process, struct process, threads) > 1)) {
        return TARGET_STAYS;
    }
    return run_until_detached(target, pid);
}

/* What the trace tells, without disturbing the target. A parent in vfork could not be stopped. */
static enum outcome look_up(const struct thread *thread, uint32_t tid)
{
    /* A new child has no record yet. An old record with its id is that of an earlier process. */
    bool may_be_traced = process_find(thread->process, tid, RECENT_PROCESSES) == NULL &&
                         SYS(waitid, P_PID, tid, NULL, WEXITED | WNOHANG | WNOWAIT | __WALL) == 0;
    const struct process_meta *own = process_find(thread->process, tid, ALL_PROCESSES);
    if (own != NULL && own->state == PROCESS_EXECING) {
        return TARGET_IS_IN_TRANSIT;
    }
    /* An exec may replace a record during the walk, so the records that were added meanwhile are walked too. */
    for (uint64_t walked = 0, newest; (newest = runtime.trace->newest_process) != walked; walked = newest) {
        for (uint64_t offset = newest; offset != walked;) {
            const struct process_meta *meta = trace_at(runtime.trace, offset);
            const uint32_t state = meta->state;
            offset = meta->older;
            if (state != PROCESS_RUNNING && state != PROCESS_EXECING) {
                continue;
            }
            if (own != NULL && meta->parent_pid == tid && meta->space == own->space) {
                return TARGET_IS_IN_TRANSIT;
            }
            may_be_traced = may_be_traced || meta->pid_namespace != thread->process->pid_namespace ||
                            SYS(tgkill, meta->pid, tid, 0) != -ESRCH;
        }
    }
    return may_be_traced ? TARGET_IS_UNSETTLED : TARGET_IS_FREE;
}

static enum outcome try_to_detach(const struct thread *thread, uint32_t tid)
{
    enum outcome outcome = look_up(thread, tid);
    if (outcome != TARGET_IS_UNSETTLED) {
        return outcome;
    }
    struct target target = {.tid = tid};
    /* If this fails, so will the program's own call. */
    if (SYS(ptrace, PTRACE_SEIZE, tid, 0, PTRACE_O_TRACESYSGOOD) != 0 || SYS(ptrace, PTRACE_INTERRUPT, tid) != 0 ||
        !await_stop(&target)) {
        return TARGET_IS_FREE;
    }
    outcome = look_up(thread, tid) == TARGET_IS_IN_TRANSIT ? TARGET_IS_IN_TRANSIT : handle_stopped(thread, &target);
    resume(&target, PTRACE_DETACH);
    return outcome;
}

bool remote_detach(const struct thread *thread, uint32_t tid)
{
    enum outcome outcome = try_to_detach(thread, tid);
    for (unsigned naps = 0; (outcome == TARGET_IS_UNSETTLED && naps < NAPS_FOR_START) ||
                            (outcome == TARGET_IS_IN_TRANSIT && naps < NAPS_FOR_TRANSIT);
         naps++) {
        sleep_ns(NAP_NS);
        outcome = try_to_detach(thread, tid);
    }
    return outcome == TARGET_IS_FREE;
}
