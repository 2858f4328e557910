#include "runtime/gate/restrictions.h"

#include "kernel/constants.h"
#include "runtime/core/control.h"
#include "runtime/core/runtime.h"
#include "runtime/core/safe_memory.h"
#include "runtime/core/text.h"
#include "runtime/gate/calls.h"
#include "runtime/guard/guard.h"
#include "runtime/patch/alias.h"

#include <asm/prctl.h>
#include <linux/filter.h>
#include <linux/prctl.h>
#include <linux/seccomp.h>
#include <sys/mman.h>
#include <sys/rseq.h>

#define UPPER_HALF_OF(argument) (offsetof(struct seccomp_data, args[argument]) + sizeof(uint32_t))

static bool has_filter;

uint64_t signals_to_hold(void)
{
    return has_filter ? ALL_SIGNALS & ~SIGNAL_BIT(SIGSYS) : ALL_SIGNALS;
}

/* Lets the calls that carry our tag pass the program's filter, which knows nothing of them. */
static const struct sock_filter exemption[] = {
    BPF_STMT(BPF_LD | BPF_W | BPF_ABS, UPPER_HALF_OF(5)), BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, OWN_CALL_TAG, 2, 0),
    BPF_STMT(BPF_LD | BPF_W | BPF_ABS, UPPER_HALF_OF(4)), BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, OWN_CALL_TAG, 0, 1),
    BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),         BPF_STMT(BPF_LD | BPF_IMM, 0),
};

/* Detaches, after which the program makes the call again by itself. */
static int64_t step_aside(struct thread *thread, const struct syscall_call *call, const char *cause)
{
    return runtime_give_up(thread, cause) ? CALL_RESTART : call_as_given(call);
}

/* Both forms of the call have the filter as their third argument. */
static int64_t install_filter(struct thread *thread, const struct syscall_call *call)
{
    struct sock_fprog program;
    if (safe_read(&program, call->args[2], sizeof program) != sizeof program || program.len == 0) {
        return call_as_given(call);
    }
    const size_t size = program.len * sizeof *program.filter;
    thread->scratch.size = 0;
    uint8_t *joined = buffer_extend(&thread->scratch, sizeof exemption + size);
    if (joined == NULL || program.len + COUNT_OF(exemption) > BPF_MAXINSNS) {
        return step_aside(thread, call, "its seccomp filter left no room for the tracer's own calls");
    }
    if (safe_read(joined + sizeof exemption, (uintptr_t)program.filter, size) != size) {
        return call_as_given(call);
    }
    memcpy(joined, exemption, sizeof exemption);
    program = (struct sock_fprog){(unsigned short)(program.len + COUNT_OF(exemption)), (struct sock_filter *)joined};
    const int64_t result =
        gate_syscall(call->number, (const uint64_t[6]){call->args[0], call->args[1], (uintptr_t)&program});
    if (result >= 0) {
        has_filter = true;
        report(NOTICE_BEHAVIOUR, "The program's seccomp filter was opened for the tracer's own calls, so it does not "
                                 "hold against code that imitates them.");
    }
    return result;
}

/* The same for what cannot be shared at all. */
static int64_t hand_over(struct thread *thread, const char *cause, const char *what)
{
    if (runtime_give_up(thread, cause)) {
        return CALL_RESTART;
    }
    report(NOTICE_BEHAVIOUR, "The program was refused %s, which the tracer needs for itself.", what);
    return -EPERM;
}

int64_t on_prctl(struct thread *thread, const struct syscall_call *call)
{
    const int option = (int)call->args[0];
    if (option == PR_SET_SECCOMP && call->args[1] == SECCOMP_MODE_FILTER) {
        return install_filter(thread, call);
    }
    if (option == PR_SET_SECCOMP && call->args[1] == SECCOMP_MODE_STRICT) {
        return step_aside(thread, call, "it entered seccomp's strict mode");
    }
    if (option == KERNEL_PR_SET_MDWE) {
        mprotect_leave_executable(0, USER_ADDRESS_END);
    }
    if (option == PR_SET_TSC && call->args[1] == PR_TSC_SIGSEGV) {
        return step_aside(thread, call, "it switched off the time stamp counter");
    }
    if (option == KERNEL_PR_SET_SYSCALL_USER_DISPATCH) {
        return call->args[1] == KERNEL_PR_SYS_DISPATCH_OFF
                   ? 0
                   : hand_over(thread, "it uses syscall user dispatch itself", "syscall user dispatch");
    }
    return call_as_given(call);
}

int64_t on_seccomp(struct thread *thread, const struct syscall_call *call)
{
    if ((uint32_t)call->args[0] == SECCOMP_SET_MODE_STRICT && call->args[1] == 0 && call->args[2] == 0) {
        return step_aside(thread, call, "it entered seccomp's strict mode");
    }
    return (uint32_t)call->args[0] == SECCOMP_SET_MODE_FILTER ? install_filter(thread, call) : call_as_given(call);
}

int64_t on_arch_prctl(struct thread *thread, const struct syscall_call *call)
{
    const uint64_t none = 0;
    if ((int)call->args[0] == ARCH_GET_GS) {
        return safe_write(call->args[1], &none, sizeof none) == sizeof none ? 0 : -EFAULT;
    }
    return (int)call->args[0] == ARCH_SET_GS ? hand_over(thread, "it set the GS register", "the GS register")
                                             : call_as_given(call);
}

int64_t on_rseq(struct thread *thread, const struct syscall_call *call)
{
    /* A thread whose creation began before we attached. glibc would abort it, so it gets its area when we detach. */
    if (runtime_has(OPTION_ATTACHED) && __rseq_size != 0 && call->args[2] == 0 &&
        call->args[0] == cpu_fs_base() + (uintptr_t)__rseq_offset) {
        const int32_t unknown = RSEQ_CPU_ID_UNINITIALIZED;
        safe_write(call->args[0] + offsetof(struct rseq, cpu_id), &unknown, sizeof unknown);
        thread->had_rseq = true;
        return 0;
    }
    report(NOTICE_BEHAVIOUR, "The program was told that the kernel lacks rseq, whose area must never be guarded.");
    return -ENOSYS;
}

int64_t on_pkey_free(struct thread *thread, const struct syscall_call *call)
{
    (void)thread;
    return guard_owns_key((int)call->args[0]) ? -EINVAL : call_as_given(call);
}

int64_t on_mlockall(struct thread *thread, const struct syscall_call *call)
{
    (void)thread;
    if ((call->args[0] & (MCL_CURRENT | MCL_FUTURE)) == 0) {
        return call_as_given(call);
    }
    alias_before_locking_all(true);
    report(NOTICE_BEHAVIOUR,
           "mlockall locks pages only as they are used, and counts the trace's mapping against its limit.");
    return gate_syscall(call->number, (const uint64_t[6]){call->args[0] | MCL_ONFAULT});
}
