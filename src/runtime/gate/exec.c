/* exec ends this space's objects, and hands the runtime and the trace on to the new program. */
#include "kernel/executable.h"
#include "runtime/arch/sys.h"
#include "runtime/base/proc_file.h"
#include "runtime/base/runtime.h"
#include "runtime/base/text.h"
#include "runtime/gate/calls.h"
#include "runtime/gate/debuggers.h"
#include "runtime/gate/exec_handover.h"
#include "runtime/gate/exec_signals.h"
#include "runtime/guard/program_memory.h"
#include "runtime/process/control.h"
#include "runtime/process/environment.h"
#include "runtime/process/process.h"
#include "runtime/signal/actions.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct examination {
    int folder;
    int flags;
    char path[PATH_MAX];
    struct executable result;
};

static void name_next_program(struct process_meta *meta, const struct syscall_call *call)
{
    const uintptr_t path = call->args[call->number == SYS_execveat];
    const size_t size = program_string_size(path, PATH_MAX);
    const size_t kept = min_u64(size, sizeof meta->next_program);
    memset(meta->next_program, 0, sizeof meta->next_program);
    program_read(meta->next_program, path + size - kept, kept);
    meta->next_program[sizeof meta->next_program - 1] = '\0';
    if (meta->next_program[0] == '\0' && call->number == SYS_execveat) {
        char link[sizeof "/proc/thread-self/fd/4294967295"];
        text_format(link, sizeof link, "/proc/thread-self/fd/%u", (unsigned)call->args[0]);
        SYS(readlink, link, meta->next_program, sizeof meta->next_program - 1);
    }
    meta->state = PROCESS_EXECING;
}

/* The new program inherits what the old one has blocked and ignored. Other threads still need our handlers. */
static int64_t exec_with_own_signals(struct thread *thread, uint64_t number, const uint64_t *args, bool is_followed)
{
    const struct process *process = thread->process;
    const uint64_t ignored = process->threads == 1 ? actions_ignored(process->actions) : 0;
    const uint64_t blocked = thread->signals.blocked;
    uint64_t viewed[6];
    memcpy(viewed, args, sizeof viewed);
    loans_before_exec(thread);
    kernel_views_begin(thread, number, viewed);
    struct exec_request *request = is_followed ? handover_request(thread) : NULL;
    struct exec_signals signals;
    exec_signals_set_aside(thread, &signals);
    actions_give_back(process->actions, ignored);
    SYS(rt_sigprocmask, SIG_BLOCK, &blocked, NULL, sizeof blocked);
    const int64_t result = gate_syscall(number, viewed);
    SYS(rt_sigprocmask, SIG_UNBLOCK, &blocked, NULL, sizeof blocked);
    actions_install(process->actions, ignored);
    if (request != NULL) {
        handover_withdraw(request);
    }
    exec_signals_resend(thread, &signals);
    kernel_views_end(thread, number, result);
    loans_after_exec(thread);
    return result;
}

static int64_t exec_for_debugger(struct thread *thread, const struct syscall_call *call)
{
    int64_t result = debugger_before_exec(thread, call);
    if (result == 0) {
        result = exec_with_own_signals(thread, call->number, call->args, false);
        debugger_after_failed_exec(thread);
    }
    return result;
}

static bool is_executable(int file)
{
    struct stat status = {0};
    return SYS(fstat, file, &status) == 0 && (status.st_mode & (S_IXUSR | S_IXGRP | S_IXOTH)) != 0;
}

/* A lock outlasts an exec, so it is noted in the trace. */
int64_t on_fcntl(struct thread *thread, const struct syscall_call *call)
{
    (void)thread;
    const bool sets_lock = (int)call->args[1] == F_SETLK || (int)call->args[1] == F_SETLKW;
    if (sets_lock && runtime.trace != NULL && is_executable((int)call->args[0])) {
        runtime.trace->has_locked_programs = 1;
    }
    return call_as_given(call);
}

static void examine_here(void *argument)
{
    struct examination *job = argument;
    job->result = executable_examine(job->folder, job->path, job->flags);
}

/* Closing a file drops the process's locks on it, unless a thread with descriptors of its own does that. */
static struct executable examine(const struct syscall_call *call)
{
    const bool is_at = call->number == SYS_execveat;
    struct examination job = {.folder = is_at ? (int)call->args[0] : AT_FDCWD, .flags = is_at ? (int)call->args[4] : 0};
    program_read_string(job.path, call->args[is_at], sizeof job.path);
    const bool may_hold_locks = runtime.trace->has_locked_programs != 0 || runtime_has(OPTION_ATTACHED);
    /* That thread misses what a path through /proc/thread-self/fd leads to. */
    if (!may_hold_locks || !proc_file_run_apart(examine_here, &job, job.folder) || job.result.is_missing) {
        examine_here(&job);
    }
    if (job.result.lacked_descriptor) {
        proc_file_run_apart(examine_here, &job, job.folder);
        job.result.is_missing = false;
    }
    return job.result;
}

int64_t on_exec(struct thread *thread, const struct syscall_call *call)
{
    static struct buffer last_contents;
    const size_t first = call->number == SYS_execveat;
    uint64_t args[6];
    memcpy(args, call->args, sizeof args);
    if (unlikely(thread->process->awaits_debugger)) {
        return exec_for_debugger(thread, call);
    }
    if (runtime.trace == NULL) {
        return exec_with_own_signals(thread, call->number, args, false);
    }
    const struct executable next = examine(call);
    const bool can_be_traced = next.obstacle == OBSTACLE_NONE;
    if (can_be_traced && !next.needs_injection) {
        args[first + 2] = environment_extend(args[first + 2], &thread->scratch);
    }
    /* A search of PATH calls exec for each folder. Skip the snapshot where the file does not exist. */
    if (next.is_missing) {
        return exec_with_own_signals(thread, call->number, args, false);
    }
    struct process_meta *meta = thread->process->meta;
    process_freeze(thread, &last_contents);
    if (meta != NULL) {
        meta->obstacle = (uint8_t)next.obstacle;
        name_next_program(meta, call);
        control_await_senders();
    }
    const int64_t result = exec_with_own_signals(thread, call->number, args, can_be_traced && next.needs_injection);
    if (meta != NULL) {
        meta->state = PROCESS_RUNNING;
    }
    process_thaw(thread, &last_contents);
    return result;
}
