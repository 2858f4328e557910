#include "runtime/main/traps.h"

#include "runtime/arch/context.h"
#include "runtime/arch/emit.h"
#include "runtime/arch/sys.h"
#include "runtime/arch/syscall_call.h"
#include "runtime/base/runtime.h"
#include "runtime/code/code_space.h"
#include "runtime/code/policy.h"
#include "runtime/gate/uprobes.h"
#include "runtime/guard/guard.h"
#include "runtime/guard/heap_map.h"
#include "runtime/main/dispatch.h"
#include "runtime/process/api.h"
#include "runtime/process/control.h"
#include "runtime/process/deliver.h"
#include "runtime/watch/blocks.h"
#include "runtime/watch/stack_pages.h"

#include <linux/audit.h>

#define CALLS_BEFORE_SITES 16U

void traps_leave_stub(const struct thread *thread, struct kernel_context *context)
{
    struct stub_origin origin;
    if (code_space_find(context->rip, &origin)) {
        context->rip = origin.original;
        context->rcx = origin.rcx_is_spilled ? thread->spill : context->rcx;
        context->rsp -= (uint64_t)origin.rsp_moved;
        if (origin.spilled_register != NO_GPR) {
            *(uint64_t *)((uint8_t *)context + context_gpr_offset(origin.spilled_register)) = thread->second_spill;
        }
    } else if (context->rip > (uintptr_t)api_enter && context->rip < (uintptr_t)api_entered) {
        context->rip = (uintptr_t)api_enter;
    } else if (context->rip > (uintptr_t)heap_enter && context->rip < (uintptr_t)heap_entered) {
        context->rip = (uintptr_t)heap_enter;
    }
}

static void enter_runtime(struct thread *thread, struct kernel_context *context, uint32_t site)
{
    thread->site = site;
    context->rip = (uintptr_t)runtime_enter;
}

static const char *why_not_runnable(const struct site *site)
{
    if (site != NULL && site->instruction.bytes[0] == OPCODE_BREAKPOINT) {
        return "a uprobe is set on an instruction that touches a watched page";
    }
    return site != NULL && site->instruction.form != FORM_STUCK
               ? "Ichnaea was refused executable memory, by a limit or a security policy"
               : "Ichnaea could not run an instruction that touched a watched page";
}

static void on_guard_fault(struct thread *thread, const siginfo_t *info, struct kernel_context *context)
{
    if (runtime.trace != NULL) {
        runtime.trace->traps++;
    }
    traps_leave_stub(thread, context);
    stack_pages_release_if_idle(thread);
    struct site *site = site_get(context->rip);
    if (site == NULL || !site_make_runnable(site)) {
        runtime_give_up(thread, why_not_runnable(site));
        return;
    }
    if ((context->flags & FLAG_TRAP) == 0) {
        patch_note_trap(site, (uintptr_t)info->si_addr, fault_was_write(context));
    }
    enter_runtime(thread, context, site->index);
}

static void on_system_call(struct thread *thread, const siginfo_t *info, struct kernel_context *context)
{
    if (info->si_syscall == SYS_rt_sigreturn && info->si_arch == AUDIT_ARCH_X86_64) {
        deliver_return(thread, context);
        return;
    }
    if (uprobe_call_begin(thread, info, context)) {
        return;
    }
    if (runtime.trace != NULL) {
        runtime.trace->other_traps++;
    }
    /* The first few calls get no site, since paging in the decoder would cost a short process more than sites save. */
    static unsigned early_calls;
    const bool is_early = early_calls < CALLS_BEFORE_SITES && info->si_arch == AUDIT_ARCH_X86_64 &&
                          site_find(context->rip - SYSCALL_SIZE) == NULL;
    early_calls += is_early;
    struct site *site = is_early ? NULL : site_get(context->rip - SYSCALL_SIZE);
    if (site == NULL || site->instruction.form != FORM_SYSCALL) {
        thread->resume = context->rip;
        enter_runtime(thread, context, SITE_INDEX_SYSCALL);
        return;
    }
    if ((context->flags & FLAG_TRAP) == 0) {
        patch_note_trap(site, 0, false);
    }
    enter_runtime(thread, context, site->index);
}

static bool on_invalid_opcode(struct thread *thread, struct kernel_context *context)
{
    const uintptr_t next = patch_resolve_trap(thread, context->rip);
    context->rip = next != 0 ? next : context->rip;
    return next != 0;
}

/* A wild address may also lead a stub's look at the heap map astray. The runtime then raises the true fault. */
static bool is_stubs_own_fault(const siginfo_t *info, const struct kernel_context *context)
{
    struct stub_origin origin;
    if (guard_faulted_in_view(info)) {
        return code_space_find(context->rip, &origin);
    }
    return heap_map != NULL && info->si_signo == SIGSEGV && info->si_code > 0 &&
           code_space_find(context->rip, &origin) && origin.rcx_is_spilled && origin.spilled_register != NO_GPR;
}

bool traps_take(struct thread *thread, const siginfo_t *info, struct kernel_context *context)
{
    struct stub_origin origin;
    if (unlikely(thread->uprobe_call.rsp != 0) && uprobe_call_end(thread, info, context)) {
        return true;
    }
    if (guard_owns_fault(info, context) || is_stubs_own_fault(info, context)) {
        on_guard_fault(thread, info, context);
        return true;
    }
    if (info->si_signo == SIGSYS && info->si_code == SIGSYS_BY_DISPATCH) {
        on_system_call(thread, info, context);
        return true;
    }
    /* A step inside a stub is dropped, since moving back to the instruction each time would never get past it. */
    return guard_lets_code_run(info, context) || (signal_is_step(info) && code_space_find(context->rip, &origin)) ||
           (info->si_signo == SIGILL && info->si_code > 0 && on_invalid_opcode(thread, context));
}
