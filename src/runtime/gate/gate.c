#include "runtime/gate/gate.h"

#include "runtime/base/runtime.h"
#include "runtime/gate/calls.h"
#include "runtime/gate/futex.h"
#include "runtime/gate/io.h"
#include "runtime/gate/kernel_access.h"
#include "runtime/gate/resume.h"
#include "runtime/gate/timeouts.h"
#include "runtime/guard/guard.h"
#include "runtime/guard/stop.h"
#include "runtime/guard/views.h"
#include "runtime/sync/system_calls.h"

#include <string.h>
#include <sys/mman.h>

static call_handler *const handlers[] = {
    [SYS_rt_sigaction] = on_sigaction,
    [SYS_rt_sigprocmask] = on_sigprocmask,
    [SYS_rt_sigpending] = on_sigpending,
    [SYS_rt_sigreturn] = on_sigreturn,
    [SYS_rt_sigtimedwait] = on_sigtimedwait,
    [SYS_sigaltstack] = on_sigaltstack,
    [SYS_rt_sigsuspend] = on_masked_wait,
    [SYS_ppoll] = on_masked_wait,
    [SYS_pselect6] = on_masked_wait,
    [SYS_epoll_pwait] = on_masked_wait,
    [SYS_epoll_pwait2] = on_masked_wait,
    [SYS_io_pgetevents] = on_masked_wait,
    [SYS_signalfd] = on_signalfd,
    [SYS_signalfd4] = on_signalfd,
    [SYS_nanosleep] = on_sleep,
    [SYS_clock_nanosleep] = on_sleep,
    [SYS_tkill] = on_thread_kill,
    [SYS_tgkill] = on_thread_kill,
    [SYS_rt_tgsigqueueinfo] = on_thread_kill,

    [SYS_clone] = on_clone,
    [SYS_clone3] = on_clone,
    [SYS_fork] = on_clone,
    [SYS_vfork] = on_clone,
    [SYS_futex] = on_futex,
    [SYS_futex_waitv] = on_futex_waitv,
    [SYS_set_tid_address] = on_set_tid_address,
    [SYS_exit] = on_exit_call,
    [SYS_exit_group] = on_exit_call,
    [SYS_execve] = on_exec,
    [SYS_execveat] = on_exec,
    [SYS_kill] = on_kill,
    [SYS_ptrace] = on_ptrace,

    [SYS_mmap] = on_mmap,
    [SYS_munmap] = on_munmap,
    [SYS_mremap] = on_mremap,
    [SYS_mprotect] = on_mprotect,
    [SYS_pkey_mprotect] = on_mprotect,
    [SYS_brk] = on_brk,
    [SYS_shmat] = on_shmat,
    [SYS_shmdt] = on_shmdt,
    [SYS_madvise] = on_page_advice,
    [SYS_mseal] = on_mseal,
    [SYS_mlock] = on_page_advice,
    [SYS_mlock2] = on_page_advice,
    [SYS_munlock] = on_page_advice,
    [SYS_mbind] = on_page_advice,
    [SYS_mincore] = on_mincore,
    [SYS_munlockall] = on_munlockall,
    [SYS_process_madvise] = on_process_madvise,
    [SYS_open] = on_open,
    [SYS_openat] = on_open,
    [SYS_close] = on_close,
    [SYS_fcntl] = on_fcntl,

    [SYS_io_uring_setup] = on_io_uring_setup,
    [SYS_io_submit] = on_io_submit,
    [SYS_ioctl] = on_ioctl,

    [SYS_getrlimit] = on_resource_limit,
    [SYS_setrlimit] = on_resource_limit,
    [SYS_prlimit64] = on_resource_limit,
    [SYS_prctl] = on_prctl,
    [SYS_seccomp] = on_seccomp,
    [SYS_arch_prctl] = on_arch_prctl,
    [SYS_rseq] = on_rseq,
    [SYS_pkey_free] = on_pkey_free,
    [SYS_mlockall] = on_mlockall,
};

ALWAYS_INLINE int64_t make_call(struct thread *thread, const struct syscall_call *call)
{
    call_handler *handler = call->number < COUNT_OF(handlers) ? handlers[call->number] : NULL;
    int64_t result = 0;
    if (unlikely(thread->signals.restart != 0) && resume_specially(thread, call, &result)) {
        return result;
    }
    return handler != NULL ? handler(thread, call) : call_as_given(call);
}

void gate_conclude(struct thread *thread)
{
    const int64_t result = thread->call_result;
    thread->call_result = CALL_RESTART;
    if (result != CALL_RESTART) {
        thread->recovery_pc = thread->regs.rip;
        thread->regs.gpr[RAX] = result != CALL_TRAPPED ? (uint64_t)result : thread->regs.gpr[RAX];
    }
}

/* Makes and logs the system call at `address`. False if the program must make it again. */
ALWAYS_INLINE bool serve(struct thread *thread, uintptr_t address)
{
    uint64_t *gpr = thread->regs.gpr;
    struct kernel_access access;
    struct syscall_call *call = &access.call;
    call->number = (uint32_t)gpr[RAX];
    memcpy(call->args, (const uint64_t[]){gpr[RDI], gpr[RSI], gpr[RDX], gpr[R10], gpr[R8], gpr[R9]}, sizeof call->args);
    /* An unused register may hold our tag by chance, and must not get the call past the program's filter. */
    for (size_t i = 4; i < COUNT_OF(call->args); i++) {
        call->args[i] = call->args[i] >> 32 == OWN_CALL_TAG ? (uint32_t)call->args[i] : call->args[i];
    }
    thread->regs.rip = address + SYSCALL_SIZE;
    gpr[RCX] = thread->regs.rip;
    gpr[R11] = thread->regs.flags;

    const int restart = thread->signals.restart;
    stop_enter_gate(thread);
    guard_enter(thread);
    resume_begin(thread, call);
    const bool logs_order = runtime_has(OPTION_LOCKS);
    if (unlikely(logs_order)) {
        sync_call_begin(thread, call, address);
    }
    kernel_access_begin(thread, &access, address);
    struct io_note io;
    const bool logs_io = runtime_has(OPTION_IO);
    if (unlikely(logs_io)) {
        io_begin(thread, &io, call);
    }
    call->result = make_call(thread, call);
    access.goes_on = resume_was_interrupted(thread, call);
    const int64_t result = thread->call_result = resume_end(thread, call, restart);
    if (unlikely(logs_order)) {
        sync_call_end(thread, call, address);
    }
    kernel_access_end(thread, &access);
    if (unlikely(logs_io) && !access.goes_on) {
        io_end(thread, &io, call, address);
    }
    guard_close(thread);
    gate_conclude(thread);
    stop_leave_gate(thread);
    return result != CALL_RESTART;
}

static void serve_legacy(struct thread *thread, const struct site *site)
{
    guard_enter(thread);
    guard_acquire_in_place(thread, 0, UINT32_MAX);
    stop_limit(thread, "A watched page was unprotected during a 32-bit system call");
    if (guard_is_up()) {
        report(GAP_INSTRUCTION, "The program made a 32-bit system call, whose accesses are not recorded.");
    }
    thread->regs.gpr[RAX] = (uint64_t)gate_legacy_syscall();
    site_took_effect(thread, site);
    guard_close(thread);
}

/* The compiler takes a function that does not return for a cold one. */
__attribute__((hot)) void gate_run(struct thread *thread, struct site *site)
{
    const bool has_site = thread->site != SITE_INDEX_SYSCALL;
    const uintptr_t address = (has_site ? instruction_end(&site->instruction) : thread->resume) - SYSCALL_SIZE;
    bool is_done = true;
    site_count_hit(site);
    if (unlikely(site->instruction.is_legacy_call)) {
        serve_legacy(thread, site);
    } else {
        is_done = serve(thread, address);
    }
    if (!has_site) {
        thread_continue_at(thread, is_done ? address + SYSCALL_SIZE : address);
    } else if (is_done) {
        site_continue(thread, site);
    } else {
        site_repeat(thread, site);
    }
    __asm__ volatile("jmp *%0" : : "r"(__builtin_return_address(0)) : "memory");
    __builtin_unreachable();
}
