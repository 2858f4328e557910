#include "runtime/base/runtime.h"
#include "runtime/calls/returns.h"
#include "runtime/gate/calls.h"
#include "runtime/gate/threads.h"
#include "runtime/guard/guard.h"
#include "runtime/log/log.h"
#include "runtime/process/crash.h"
#include "runtime/process/process.h"
#include "runtime/signal/mask.h"
#include "runtime/sync/threads.h"
#include "runtime/watch/locals.h"

int64_t on_exit_call(struct thread *thread, const struct syscall_call *call)
{
    uint64_t mask;
    if (!mask_hold(thread, ~FAULT_SIGNALS, &mask)) {
        return CALL_RESTART;
    }
    if (call->number == SYS_exit) {
        locals_leave_coroutines(thread);
        returns_skip(thread, 0, UINTPTR_MAX);
    }
    struct process *process = thread->process;
    sync_ending(thread, call->number == SYS_exit_group || process->threads == 1);
    /* A thread counts until it needs no more locks, since the last one takes them all and keeps them. */
    if ((call->number == SYS_exit && process->threads > 1) || process->shares_parents_memory) {
        thread_ending(thread);
    }
    const bool ends_process = call->number == SYS_exit_group || --process->threads == 0;
    if (ends_process) {
        process_freeze(thread, NULL);
        crash_note_exit(thread, (uint8_t)call->args[0]);
        if (runtime.trace != NULL && process->meta != NULL) {
            process->meta->exit_status = (uint8_t)call->args[0];
            process->meta->has_exit_status = 1;
        }
        process_end(thread, PROCESS_EXITED);
    }
    guard_before_exit(thread);
    /* An open chunk is not recycled. Outside a ring, the next thread that gets this block carries on in it. */
    if (runtime.trace != NULL &&
        (runtime.trace->config.ring_size != 0 || (ends_process && !process->shares_parents_memory))) {
        log_close(thread);
    }
    const uint64_t all = ALL_SIGNALS;
    SYS(rt_sigprocmask, SIG_BLOCK, &all, NULL, sizeof all);
    if (thread->is_vfork_child) {
        /* The parent frees this thread's block when vfork returns. */
        return call_regardless(call);
    }
    runtime.threads -= !ends_process || process->shares_parents_memory;
    gate_exit(call->number, call->args[0]);
}
