#include "runtime/base/lock.h"
#include "runtime/base/runtime.h"
#include "runtime/gate/calls.h"
#include "runtime/process/process.h"

/* kill. The runtime slows a process's start and its death, so the sender waits where that could show. */
#define LONGEST_LOAD_MS 500
#define LONGEST_DEATH_MS 2000
#define MILLISECOND_NS 1000000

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
    static const struct process_meta *_Atomic awaited;
    const int64_t pid = (int32_t)call->args[0];
    const bool sends = runtime.trace != NULL && (int)call->args[1] != 0;
    const struct process_meta *target =
        sends ? process_find(thread->process, (uint32_t)(pid < 0 ? -pid : pid), RECENT_PROCESSES) : NULL;
    if (target != NULL && target->state == PROCESS_EXECING && atomic_exchange(&awaited, target) != target) {
        for (int waited = 0; waited < LONGEST_LOAD_MS && target->state == PROCESS_EXECING && thread->deferred == 0;
             waited++) {
            sleep_ns(MILLISECOND_NS);
        }
    }
    const int64_t result = call_as_given(call);
    if (result == 0 && kills_caller(thread, pid, (int)call->args[1])) {
        await_death(thread);
    }
    return result;
}
