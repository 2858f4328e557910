#include "runtime/process/fatal.h"

#include "runtime/arch/context.h"
#include "runtime/base/runtime.h"
#include "runtime/guard/guard.h"
#include "runtime/process/crash.h"
#include "runtime/process/process.h"
#include "runtime/signal/mask.h"
#include "runtime/unwind/stacks.h"

/* The stack must reach past abort() to the program's own code. */
static void describe_crash(struct thread *thread, const siginfo_t *info)
{
    struct process_meta *meta = runtime.trace != NULL ? thread->process->meta : NULL;
    if (meta != NULL) {
        meta->crash.address = signal_is_fault(info) ? (uintptr_t)info->si_addr : 0;
        meta->crash.stack = stack_capture_deep(thread, thread->regs.rip)->id;
        meta->crash.tid = thread->tid;
        meta->crash.code = info->si_code;
        meta->signal = (uint16_t)info->si_signo;
    }
}

__attribute__((noinline)) void fatal_signal(struct thread *thread, const siginfo_t *info,
                                            struct kernel_context *context)
{
    process_end(thread, PROCESS_CRASHED);
    fatal_raise(thread, info, context);
}

void fatal_end_process(struct thread *thread, const siginfo_t *info, struct kernel_context *context)
{
    context_to_registers(context, &thread->regs);
    process_freeze(thread, NULL);
    crash_note_fatal(thread, info);
    describe_crash(thread, info);
    guard_before_core_dump(thread, context);
    fatal_signal(thread, info, context);
}

void fatal_raise(struct thread *thread, const siginfo_t *info, struct kernel_context *context)
{
    const uint64_t all = ALL_SIGNALS;
    SYS(rt_sigprocmask, SIG_BLOCK, &all, NULL, sizeof all);
    SYS(rt_sigaction, info->si_signo, &(struct kernel_action){0}, NULL, sizeof all);
    context->mask = ~SIGNAL_BIT(info->si_signo);
    signal_send_to_self(thread, info);
    /* The first process of a PID namespace is immune to that, until the kernel forces a signal on it. A frame that
     * cannot be loaded makes it force SIGSEGV, which waits in line behind ours. */
    if (thread->process->pid == 1) {
        SYS(rt_sigaction, SIGSEGV, &(struct kernel_action){0}, NULL, sizeof all);
        context->vector_state = (void *)UINTPTR_MAX;
        thread->signals.restart = 0;
    }
}
