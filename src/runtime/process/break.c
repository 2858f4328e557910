#include "runtime/process/break.h"

#include "format/meta.h"
#include "runtime/base/lock.h"
#include "runtime/base/runtime.h"
#include "runtime/code/policy.h"
#include "runtime/guard/guard.h"
#include "runtime/modules/discovery.h"

#include <limits.h>
#include <linux/futex.h>

#define TURN_NS 100000U

void break_prepare(void)
{
    runtime_lock();
    patch_undo_accesses();
    runtime_unlock();
}

void break_stop(struct thread *thread)
{
    struct process_meta *meta = thread->process->meta;
    thread->touch.at_break = false;
    if (meta == NULL) {
        return;
    }
    /* Each matching write gets a stop of its own. */
    for (uint32_t nobody = 0; !atomic_compare_exchange_strong(&meta->break_tid, &nobody, thread->tid); nobody = 0) {
        sleep_ns(TURN_NS);
    }
    meta->injected_runtime = modules_injection.decoder != 0 ? runtime_text_start() : 0;
    guard_before_debugger();
    runtime.trace->breaks++;
    runtime.trace->doorbell++;
    SYS(futex, &runtime.trace->doorbell, FUTEX_WAKE, INT_MAX);
    SYS(tgkill, thread->process->pid, thread->tid, SIGSTOP);
    guard_after_debugger();
    meta->break_tid = 0;
}
