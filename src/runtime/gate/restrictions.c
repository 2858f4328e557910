/* The calls by which a program would take from the runtime something that it needs. */
#include "kernel/constants.h"
#include "runtime/arch/sys.h"
#include "runtime/base/module.h"
#include "runtime/base/runtime.h"
#include "runtime/gate/calls.h"
#include "runtime/gate/seccomp.h"
#include "runtime/guard/guard.h"
#include "runtime/guard/program_memory.h"
#include "runtime/process/control.h"
#include "runtime/process/rseq.h"
#include "runtime/watch/lifetimes.h"

#include <asm/prctl.h>
#include <linux/prctl.h>
#include <sys/rseq.h>

/* For what the program and the runtime cannot share at all: detaches, or else refuses the call. */
static int64_t detach_or_refuse(struct thread *thread, const char *cause, const char *what)
{
    if (runtime_give_up(thread, cause)) {
        return CALL_RESTART;
    }
    report(NOTICE_BEHAVIOUR, "The program was refused %s, which Ichnaea needs for itself.", what);
    return -EPERM;
}

int64_t on_prctl(struct thread *thread, const struct syscall_call *call)
{
    const int option = (int)call->args[0];
    if (option == PR_SET_SECCOMP) {
        return on_set_seccomp(thread, call);
    }
    if (option == KERNEL_PR_SET_MDWE) {
        guard_before_denying_exec(0, USER_ADDRESS_END);
    }
    if (option == PR_SET_TSC && call->args[1] == PR_TSC_SIGSEGV) {
        return call_untraced(thread, call, "it switched off the time stamp counter");
    }
    if (option == KERNEL_PR_SET_SYSCALL_USER_DISPATCH) {
        return call->args[1] == KERNEL_PR_SYS_DISPATCH_OFF
                   ? 0
                   : detach_or_refuse(thread, "it uses syscall user dispatch itself", "syscall user dispatch");
    }
    return call_as_given(call);
}

int64_t on_arch_prctl(struct thread *thread, const struct syscall_call *call)
{
    const uint64_t none = 0;
    if ((int)call->args[0] == ARCH_GET_GS) {
        return program_write(call->args[1], &none, sizeof none) == sizeof none ? 0 : -EFAULT;
    }
    if ((int)call->args[0] == ARCH_SET_GS) {
        return detach_or_refuse(thread, "it set the GS register", "the GS register");
    }
    const int64_t result = call_as_given(call);
    if ((int)call->args[0] == ARCH_SET_FS && result == 0) {
        lifetimes_control_block_set(thread);
    }
    return result;
}

int64_t on_rseq(struct thread *thread, const struct syscall_call *call)
{
    /* A thread whose creation began before we attached. glibc would abort it, so it gets its area when we detach. */
    if (runtime_has(OPTION_ATTACHED) && rseq_area() != 0 && call->args[2] == 0 && call->args[0] == rseq_area()) {
        const int32_t unknown = RSEQ_CPU_ID_UNINITIALIZED;
        program_write(call->args[0] + offsetof(struct rseq, cpu_id), &unknown, sizeof unknown);
        thread->had_rseq = true;
        return 0;
    }
    /* A static glibc asks as it starts, and does without, as a dynamic one must too. */
    static bool has_asked;
    const bool is_glibcs = !has_asked && !runtime_has(OPTION_ATTACHED) && call->args[3] == RSEQ_SIG &&
                           modules_first() != NULL && module_is_static(modules_first()) &&
                           modules_first()->libc != LIBC_MUSL && cpu_fs_base() != 0;
    has_asked = true;
    if (!is_glibcs) {
        report(NOTICE_BEHAVIOUR, "The program was told that the kernel lacks rseq, because the kernel would kill it if "
                                 "its rseq area were on a watched page.");
    }
    return -ENOSYS;
}

int64_t on_pkey_free(struct thread *thread, const struct syscall_call *call)
{
    (void)thread;
    return guard_owns_key((int)call->args[0]) ? -EINVAL : call_as_given(call);
}
