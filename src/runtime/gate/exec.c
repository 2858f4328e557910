/* exec ends this space's objects, and hands the runtime and the trace on to the new program. */
#include "runtime/core/control.h"
#include "runtime/core/environment.h"
#include "runtime/core/lock.h"
#include "runtime/core/process.h"
#include "runtime/core/runtime.h"
#include "runtime/core/safe_memory.h"
#include "runtime/core/text.h"
#include "runtime/gate/calls.h"
#include "runtime/gate/debuggers.h"
#include "runtime/signal/actions.h"

#include <limits.h>
#include <linux/futex.h>
#include <time.h>
#include <unistd.h>

#define LONGEST_LOAD_MS 500
#define LONGEST_DEATH_MS 2000
#define MILLISECOND_NS 1000000

static void name_next_program(struct process_meta *meta, uintptr_t path)
{
    const size_t size = safe_string_size(path, PATH_MAX);
    const size_t kept = min_u64(size, sizeof meta->next_program);
    memset(meta->next_program, 0, sizeof meta->next_program);
    safe_read(meta->next_program, path + size - kept, kept);
    meta->next_program[sizeof meta->next_program - 1] = '\0';
    meta->state = PROCESS_EXECING;
}

/* The new program inherits what the old one has blocked and ignored. Other threads still need our handlers. */
static int64_t exec_with_own_signals(const struct thread *thread, uint64_t number, const uint64_t *args)
{
    const struct process *process = thread->process;
    const uint64_t ignored = process->threads == 1 ? actions_ignored(process->actions) : 0;
    const uint64_t blocked = thread->signals.blocked;
    actions_give_back(process->actions, ignored);
    SYS(rt_sigprocmask, SIG_BLOCK, &blocked, NULL, sizeof blocked);
    const int64_t result = gate_syscall(number, args);
    SYS(rt_sigprocmask, SIG_UNBLOCK, &blocked, NULL, sizeof blocked);
    actions_install(process->actions, ignored);
    return result;
}

static int64_t exec_for_debugger(struct thread *thread, const struct syscall_call *call)
{
    int64_t result = debugger_before_exec(thread, call);
    if (result == 0) {
        result = exec_with_own_signals(thread, call->number, call->args);
        debugger_after_failed_exec(thread);
    }
    return result;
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
        return exec_with_own_signals(thread, call->number, args);
    }
    args[first + 2] = environment_extend(args[first + 2], &thread->scratch);
    /* A search of PATH is not worth a snapshot for each folder. */
    if (first == 0 && SYS(access, args[0], F_OK) == -ENOENT) {
        return exec_with_own_signals(thread, call->number, args);
    }
    struct process_meta *meta = thread->process->meta;
    process_freeze(thread, &last_contents);
    if (meta != NULL) {
        name_next_program(meta, args[first]);
        control_await_senders();
    }
    const int64_t result = exec_with_own_signals(thread, call->number, args);
    if (meta != NULL) {
        meta->state = PROCESS_RUNNING;
    }
    process_thaw(thread, &last_contents);
    return result;
}

static bool kills_caller(const struct thread *thread, int64_t pid, int number)
{
    const uint32_t own_pid = thread->process->pid;
    if (number == 0 || own_pid == 1 || (pid != own_pid && pid != 0 && (pid >= -1 || -pid != SYS(getpgrp))) ||
        !default_action_kills(number) || action_get(thread, number).handler != HANDLER_DEFAULT) {
        return false;
    }
    uint64_t mask = 0;
    SYS(rt_sigprocmask, SIG_BLOCK, NULL, &mask, sizeof mask);
    return ((mask | thread->signals.blocked) & SIGNAL_BIT(number)) == 0;
}

/* Natively all threads die at once. Now one has to run our handler first, and the sender must not go on meanwhile. */
static void await_death(const struct thread *thread)
{
    for (int waited = 0; waited < LONGEST_DEATH_MS && thread->deferred == 0; waited++) {
        sleep_ns(MILLISECOND_NS);
    }
}

/* A program that is killed while the loader is still at work cannot be told from one that ran untraced. So a signal
 * waits for the runtime to start there, once for each exec. */
int64_t on_kill(struct thread *thread, const struct syscall_call *call)
{
    static const struct timespec millisecond = {.tv_nsec = MILLISECOND_NS};
    static const struct process_meta *_Atomic awaited;
    const int64_t pid = (int32_t)call->args[0];
    const bool sends = runtime.trace != NULL && (int)call->args[1] != 0;
    const struct process_meta *target =
        sends ? process_find_recent(thread->process, (uint32_t)(pid < 0 ? -pid : pid)) : NULL;
    if (target != NULL && target->state == PROCESS_EXECING && atomic_exchange(&awaited, target) != target) {
        for (int waited = 0; waited < LONGEST_LOAD_MS && target->state == PROCESS_EXECING && thread->deferred == 0;
             waited++) {
            SYS(futex, &target->state, FUTEX_WAIT, PROCESS_EXECING, &millisecond);
        }
    }
    const int64_t result = call_as_given(call);
    if (result == 0 && kills_caller(thread, pid, (int)call->args[1])) {
        await_death(thread);
    }
    return result;
}
