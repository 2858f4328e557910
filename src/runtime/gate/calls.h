/* The system calls that the gate does not simply pass on. */
#ifndef ICHNAEA_RUNTIME_GATE_CALLS_H
#define ICHNAEA_RUNTIME_GATE_CALLS_H

#include "runtime/arch/syscall_call.h"
#include "runtime/base/thread.h"
#include "runtime/gate/kernel_views.h"
#include "runtime/gate/syscall.h"
#include "runtime/process/control.h"

#include <string.h>

/* Returns the call's result, or CALL_RESTART if it has had no effect. The guard is open, and thread->regs are the
 * program's, with rip behind the instruction. */
typedef int64_t call_handler(struct thread *thread, const struct syscall_call *call);

/* Makes a call whose arguments may lead to the program's memory. */
ALWAYS_INLINE int64_t call_with(uint64_t number, const uint64_t args[6])
{
    struct thread *thread = thread_self();
    uint64_t viewed[6];
    memcpy(viewed, args, sizeof viewed);
    kernel_views_begin(thread, number, viewed);
    const int64_t result = gate_syscall(number, viewed);
    kernel_views_end(thread, number, result);
    return result;
}

ALWAYS_INLINE int64_t call_as_given(const struct syscall_call *call)
{
    return call_with(call->number, call->args);
}

/* For a call that bypasses gate_syscall: saves its result, so that it is not made again if its handler faults. */
static inline int64_t call_made(int64_t result)
{
    thread_self()->call_result = result;
    return result;
}

/* For a call that does not block, and must take place even if a signal has arrived. */
static inline int64_t call_regardless(const struct syscall_call *call)
{
    struct thread *thread = thread_self();
    uint64_t args[6];
    memcpy(args, call->args, sizeof args);
    kernel_views_begin(thread, call->number, args);
    const int64_t result = call_made(cpu_syscall(call->number, args[0], args[1], args[2], args[3], args[4], args[5]));
    kernel_views_end(thread, call->number, result);
    return result;
}

/* Detaches, after which the program makes the call again by itself. If the process cannot detach, makes it now. */
static inline int64_t call_untraced(struct thread *thread, const struct syscall_call *call, const char *cause)
{
    return runtime_give_up(thread, cause) ? CALL_RESTART : call_as_given(call);
}

/* signal_calls.c */
call_handler on_sigaction, on_sigprocmask, on_sigpending, on_sigaltstack, on_sigreturn, on_sigtimedwait, on_masked_wait,
    on_signalfd, on_thread_kill;

/* clone.c, threads.c, exit.c, exec.c, kill.c */
call_handler on_clone, on_set_tid_address, on_exit_call, on_exec, on_fcntl, on_kill;

/* mappings.c */
call_handler on_mmap, on_munmap, on_mremap, on_mprotect, on_brk, on_shmat, on_shmdt;

/* page_advice.c */
call_handler on_page_advice, on_mincore, on_mlockall, on_munlockall, on_process_madvise, on_mseal;

/* debuggers.c */
call_handler on_ptrace;

/* loading.c */
call_handler on_open, on_close;

/* address_limit.c */
call_handler on_resource_limit;

/* async_io.c */
call_handler on_io_uring_setup, on_io_submit;

/* userfault.c */
call_handler on_ioctl;

/* restrictions.c, seccomp.c */
call_handler on_prctl, on_arch_prctl, on_rseq, on_pkey_free, on_seccomp;

#endif
