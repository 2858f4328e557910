#include "runtime/core/start.h"

#include "runtime/core/environment.h"
#include "runtime/core/imports.h"
#include "runtime/core/lock.h"
#include "runtime/core/process.h"
#include "runtime/core/runtime.h"
#include "runtime/guard/guard.h"
#include "runtime/heap/allocator.h"
#include "runtime/objects/plans.h"
#include "runtime/signal/actions.h"
#include "runtime/signal/mask.h"
#include "runtime/stub/site.h"
#include "runtime/timeline/escapes.h"
#include "runtime/trace/file.h"
#include "runtime/unwind/stacks.h"
#include "runtime/x86/entry.h"

#include <linux/sched.h>
#include <sys/prctl.h>
#include <sys/rseq.h>

#define HAS_FSGSBASE (UINT64_C(1) << 1)

/* The trace that a bare preload has yet to create. */
static const char *output_path;
static struct launch launch;

struct thread *start_space(void)
{
    static struct signal_actions actions;
    static struct process process = {.actions = &actions};
    process.pid = 0;
    process_identify(&process);
    process.threads = 1;
    runtime.threads = 1;
    struct thread *thread = thread_create_first(&process);
    return thread != NULL && sites_start() ? thread : NULL;
}

static void choose_guard(struct trace_header *trace)
{
    enum trace_backend backend = trace->config.backend;
    if (!guard_start(&backend)) {
        report(NOTICE_BACKEND_FALLBACK, "A process could get no protection key, and used mprotect.");
    } else {
        trace->config.backend = backend;
    }
}

void start_recording(struct thread *thread, struct trace_header *trace)
{
    runtime.trace = trace;
    runtime.options = trace->config.options;
    runtime.depth = (uint32_t)min_u64(runtime_has(OPTION_COUNT) ? 1 : trace->config.depth, TRACE_MAX_DEPTH);
    runtime.space = ++trace->last_space;
    runtime.ended = false;
    choose_guard(trace);
    process_join(thread->process);
    /* Whoever changes this from now on will tell us. */
    runtime.pause_orders = trace->pause_orders;
    runtime.paused = trace->paused != 0;
    runtime_refresh();
}

static bool switch_rseq(int flags)
{
    enum { ORIGINAL_SIZE = 32 };
    const uintptr_t area = cpu_fs_base() + (uintptr_t)__rseq_offset;
    return __rseq_size != 0 && SYS(rseq, area, max_u64(__rseq_size, ORIGINAL_SIZE), flags, RSEQ_SIG) == 0;
}

/* The kernel kills a thread whose rseq area is guarded, and it shares a page with thread-locals. Later threads take
 * after this one. */
void start_leave_rseq(struct thread *thread)
{
    thread->had_rseq = switch_rseq(RSEQ_FLAG_UNREGISTER);
}

void start_rejoin_rseq(const struct thread *thread)
{
    /* glibc marks a new thread so when its parent has no area. */
    const struct rseq *area = (const struct rseq *)(cpu_fs_base() + (uintptr_t)__rseq_offset);
    const bool is_pthread = (thread->clone_flags & (CLONE_SETTLS | CLONE_SYSVSEM)) == (CLONE_SETTLS | CLONE_SYSVSEM);
    if (thread->had_rseq || (is_pthread && __rseq_size != 0 && (int)area->cpu_id == RSEQ_CPU_ID_REGISTRATION_FAILED)) {
        switch_rseq(0);
    }
}

bool start_thread(struct thread *thread)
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
    start_leave_rseq(thread);
    mask_take_over(thread);
    return true;
}

static bool any_module_is_annotated(void)
{
    const struct module *module = modules_first();
    while (module != NULL && !module->is_annotated) {
        module = module->next;
    }
    return module != NULL;
}

static void create_trace(struct thread *thread)
{
    struct trace_header *trace = trace_file_create(output_path);
    output_path = NULL;
    if (trace != NULL) {
        start_recording(thread, trace);
        guard_open(thread);
    }
}

void start_modules(struct thread *thread)
{
    runtime_lock();
    if (output_path != NULL && any_module_is_annotated()) {
        create_trace(thread);
    }
    /* New modules are the last in the list. */
    struct module *first_new = NULL;
    for (struct module *module = modules_first(); module != NULL && runtime.trace != NULL; module = module->next) {
        if (module->meta == NULL) {
            first_new = first_new != NULL ? first_new : module;
            module_announce(thread, module);
            stacks_forget_code(module->start, module->end);
            plan_request(module);
            escapes_module_added(module);
        }
    }
    if (runtime.trace != NULL) {
        allocator_start(thread);
    }
    runtime_unlock();
    for (struct module *module = first_new; module != NULL; module = module->next) {
        plan_apply(thread, module);
    }
}

static void start_tracing(struct thread *thread)
{
    struct trace_header *trace = launch.trace_address != NULL ? trace_file_join(launch.trace_address) : NULL;
    if (launch.trace_address != NULL && (trace == NULL || trace->finished != 0)) {
        /* Whoever called exec has left word in the trace. */
        return;
    }
    runtime.trace = trace;
    output_path = trace == NULL ? launch.output_path : NULL;
    actions_take_over(thread->process->actions);
    if (!start_thread(thread)) {
        actions_give_back(thread->process->actions, ALL_SIGNALS);
        return;
    }
    /* Not earlier, since a process that is announced may be sent the control signal. */
    if (trace != NULL) {
        start_recording(thread, trace);
    }
    guard_open(thread);
    runtime_lock();
    modules_discover(launch.auxv);
    imports_appease_sanitizer();
    runtime_unlock();
    start_modules(thread);
    guard_close(thread);
}

static void run_start(struct thread *thread, struct site *site)
{
    (void)site;
    const uintptr_t caller = *(const uintptr_t *)thread->regs.gpr[RSP];
    start_tracing(thread);
    thread->regs.gpr[RSP] += sizeof caller;
    thread_continue_at(thread, caller);
}

void start_if_preloaded(char **environment)
{
    if (!environment_take(environment, &launch)) {
        return;
    }
    if ((auxv_value(launch.auxv, AT_HWCAP2) & HAS_FSGSBASE) == 0) {
        complain("not recording: the kernel has not enabled the FSGSBASE instructions; run `ichnaea doctor`");
    } else if (start_space() == NULL) {
        complain("not recording: out of memory");
    } else {
        site_by_index(SITE_INDEX_STARTING)->action = run_start;
        start_enter();
    }
}
