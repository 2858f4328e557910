#include "runtime/main/start.h"

#include "runtime/base/lock.h"
#include "runtime/base/runtime.h"
#include "runtime/code/site.h"
#include "runtime/guard/views.h"
#include "runtime/log/file.h"
#include "runtime/main/attach.h"
#include "runtime/main/dispatch.h"
#include "runtime/main/wiring.h"
#include "runtime/modules/discovery.h"
#include "runtime/modules/sanitizer.h"
#include "runtime/process/environment.h"
#include "runtime/process/recording.h"
#include "runtime/process/rseq.h"
#include "runtime/signal/actions.h"
#include "runtime/signal/mask.h"

#include <sys/prctl.h>

#define HAS_FSGSBASE (UINT64_C(1) << 1)

static struct launch launch;

struct thread *start_space(void)
{
    static struct signal_actions actions;
    static struct process process = {.actions = &actions};
    extern void *stack_end __asm__("__libc_stack_end");
    /* Without glibc's linker that is null. The random bytes lie just above the pointers to the arguments. */
    runtime.stack_end = (uintptr_t)stack_end ?: auxv_value((const Elf64_auxv_t *)attach_abi.request.auxv, AT_RANDOM);
    wiring_connect();
    process.pid = 0;
    process_identify(&process);
    process.threads = 1;
    runtime.threads = 1;
    struct thread *thread = thread_create_first(&process);
    return thread != NULL && wiring_add_sites() ? thread : NULL;
}

/* Takes over the calling thread's system calls, signal mask and signal stack. If it cannot, it tells the user. */
static bool start_thread(struct thread *thread)
{
    const int64_t result = thread_arm(thread);
    if (result != 0) {
        report(GAP_UNTRACED_CHILD,
               "Process %u was not traced: the kernel refused syscall user dispatch (error %u); run `ichnaea doctor`.",
               thread->process->pid, (unsigned)-result);
        return false;
    }
    thread->lifetimes.control_block = cpu_fs_base();
    SYS(prctl, PR_GET_TID_ADDRESS, &thread->clear_tid);
    rseq_leave(thread);
    mask_take_over(thread);
    return true;
}

static void start_tracing(struct thread *thread)
{
    struct trace_header *trace = launch.trace_address != NULL ? trace_file_join(launch.trace_address) : NULL;
    if (launch.trace_address != NULL && (trace == NULL || trace->finished != 0)) {
        /* The process that called exec stays PROCESS_EXECING in the trace, which shows that its new program was not
         * traced. */
        return;
    }
    runtime.trace = trace;
    recording_defer(trace == NULL ? launch.output_path : NULL);
    actions_take_over(thread->process->actions);
    if (!start_thread(thread)) {
        actions_give_back(thread->process->actions, ALL_SIGNALS);
        return;
    }
    /* Not earlier, since a process that is announced may be sent the control signal. */
    if (trace != NULL) {
        recording_start(thread, trace);
    }
    guard_open(thread);
    runtime_lock();
    modules_discover(launch.auxv);
    sanitizer_allow_preload();
    runtime_unlock();
    recording_add_modules(thread);
    guard_close(thread);
}

static void start_and_return(struct thread *thread, struct site *site)
{
    (void)site;
    const uintptr_t caller = *(const uintptr_t *)thread->regs.gpr[RSP];
    start_tracing(thread);
    thread->regs.gpr[RSP] += sizeof caller;
    thread_continue_at(thread, caller);
}

static void start_and_run_program(struct thread *thread, struct site *site)
{
    (void)site;
    runtime.stack_end = thread->regs.gpr[RSP];
    start_tracing(thread);
    thread_continue_at(thread, attach_abi.request.first_instruction);
}

/* If this is true, the next entry into the runtime runs `action`. */
static bool prepare(site_action *action)
{
    if ((auxv_value(launch.auxv, AT_HWCAP2) & HAS_FSGSBASE) == 0) {
        complain("not recording: the kernel has not enabled the FSGSBASE instructions; run `ichnaea doctor`");
        return false;
    }
    if (start_space() == NULL) {
        complain("not recording: out of memory");
        return false;
    }
    site_by_index(SITE_INDEX_STARTING)->action = action;
    return true;
}

void start_if_preloaded(char **environment)
{
    if (environment_take(environment, &launch) && prepare(start_and_return)) {
        start_enter();
    }
}

uintptr_t start_injected(void)
{
    const struct attach_request *request = &attach_abi.request;
    launch = (struct launch){.auxv = (const Elf64_auxv_t *)request->auxv, .trace_address = request->trace};
    runtime.library_path = request->library;
    return prepare(start_and_run_program) ? (uintptr_t)runtime_enter : request->first_instruction;
}
