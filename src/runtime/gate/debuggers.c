#include "runtime/gate/debuggers.h"

#include "kernel/constants.h"
#include "runtime/base/lock.h"
#include "runtime/base/runtime.h"
#include "runtime/calls/calls.h"
#include "runtime/code/policy.h"
#include "runtime/gate/calls.h"
#include "runtime/guard/program_memory.h"
#include "runtime/process/control.h"
#include "runtime/process/process.h"
#include "runtime/process/remote.h"
#include "runtime/signal/actions.h"

#include <fcntl.h>
#include <sys/ptrace.h>
#include <unistd.h>

static void report_visible_signals(void)
{
    report(NOTICE_BEHAVIOUR, "The program used ptrace on its own parent, or on a process that Ichnaea could not detach "
                             "from, so it may have seen Ichnaea's signals and registers there.");
}

static int64_t trace_me(struct thread *thread, const struct syscall_call *call)
{
    if (thread->is_vfork_child && thread->process->shares_parents_memory) {
        const bool is_repeated = thread->process->awaits_debugger;
        thread->process->awaits_debugger = true;
        return is_repeated ? -EPERM : 0;
    }
    if (!thread->process->shares_parents_memory && runtime_give_up(thread, DEBUGGER_CAUSE)) {
        return CALL_RESTART;
    }
    report_visible_signals();
    return call_as_given(call);
}

int64_t on_ptrace(struct thread *thread, const struct syscall_call *call)
{
    if (call->args[0] == PTRACE_TRACEME) {
        return trace_me(thread, call);
    }
    /* A helper that shares our memory, as LeakSanitizer's does, would keep its tracee from detaching. */
    if ((call->args[0] != PTRACE_ATTACH && call->args[0] != PTRACE_SEIZE) || thread->process->shares_parents_memory ||
        runtime.trace == NULL) {
        return call_as_given(call);
    }
    if (call->args[0] == PTRACE_SEIZE && call->args[2] != 0) {
        return call_as_given(call);
    }
    if (!remote_detach(thread, (uint32_t)call->args[1])) {
        report_visible_signals();
    }
    /* The tracee's stops have sent us SIGCHLD. Restarting the call for that signal would cause the same again. */
    return call_regardless(call);
}

int64_t debugger_before_exec(struct thread *thread, const struct syscall_call *call)
{
    char path[PATH_MAX];
    program_read_string(path, call->args[call->number == SYS_execveat], sizeof path);
    const int64_t access = call->number == SYS_execve
                               ? SYS(faccessat2, AT_FDCWD, path, X_OK, AT_EACCESS)
                               : SYS(faccessat2, call->args[0], path, X_OK, call->args[4] | AT_EACCESS);
    if (access == -ENOENT || access == -ENOTDIR || access == -EACCES) {
        return access;
    }
    report(GAP_DISARMED, "Recording stopped in process %u because " DEBUGGER_CAUSE ".", thread->process->pid);
    process_end(thread, PROCESS_DETACHED);
    control_await_senders();
    thread->process->awaits_debugger = false;
    if (SYS(ptrace, PTRACE_TRACEME) != 0) {
        report(NOTICE_BEHAVIOUR, "A child of vfork was told that its PTRACE_TRACEME had worked. Ichnaea delayed that "
                                 "call until the child's exec, and the kernel then refused it.");
    }
    return 0;
}

void debugger_after_failed_exec(struct thread *thread)
{
    report(GAP_DISARMED,
           "Recording stopped in process %u because its child of vfork, which shares its memory, "
           "failed to exec under ptrace.",
           (unsigned)SYS(getppid));
    control_end(thread);
    runtime_lock();
    calls_stop();
    patch_undo_all();
    runtime_unlock();
    actions_give_back(thread->process->actions, ALL_SIGNALS);
    SYS(prctl, KERNEL_PR_SET_SYSCALL_USER_DISPATCH, KERNEL_PR_SYS_DISPATCH_OFF);
    SYS(rt_sigprocmask, SIG_BLOCK, &thread->signals.blocked, NULL, sizeof thread->signals.blocked);
}
