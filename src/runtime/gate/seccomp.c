#include "runtime/gate/seccomp.h"

#include "runtime/arch/sys.h"
#include "runtime/base/runtime.h"
#include "runtime/guard/program_memory.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <string.h>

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

/* Both forms of the call have the filter as their third argument. */
static int64_t install_filter(struct thread *thread, const struct syscall_call *call)
{
    struct sock_fprog program;
    if (program_read(&program, call->args[2], sizeof program) != sizeof program || program.len == 0) {
        return call_as_given(call);
    }
    const size_t size = program.len * sizeof *program.filter;
    thread->scratch.size = 0;
    uint8_t *joined = buffer_extend(&thread->scratch, sizeof exemption + size);
    if (joined == NULL || program.len + COUNT_OF(exemption) > BPF_MAXINSNS) {
        return call_untraced(thread, call, "its seccomp filter left no room for Ichnaea's own system calls");
    }
    if (program_read(joined + sizeof exemption, (uintptr_t)program.filter, size) != size) {
        return call_as_given(call);
    }
    memcpy(joined, exemption, sizeof exemption);
    program = (struct sock_fprog){(unsigned short)(program.len + COUNT_OF(exemption)), (struct sock_filter *)joined};
    const int64_t result =
        gate_syscall(call->number, (const uint64_t[6]){call->args[0], call->args[1], (uintptr_t)&program});
    if (result >= 0) {
        has_filter = true;
        report(NOTICE_BEHAVIOUR, "The program's seccomp filter was extended to allow Ichnaea's own system calls, so it "
                                 "does not stop code that imitates them.");
    }
    return result;
}

static int64_t enter_strict_mode(struct thread *thread, const struct syscall_call *call)
{
    return call_untraced(thread, call, "it entered seccomp's strict mode");
}

int64_t on_set_seccomp(struct thread *thread, const struct syscall_call *call)
{
    if (call->args[1] == SECCOMP_MODE_STRICT) {
        return enter_strict_mode(thread, call);
    }
    return call->args[1] == SECCOMP_MODE_FILTER ? install_filter(thread, call) : call_as_given(call);
}

int64_t on_seccomp(struct thread *thread, const struct syscall_call *call)
{
    if ((uint32_t)call->args[0] == SECCOMP_SET_MODE_STRICT && call->args[1] == 0 && call->args[2] == 0) {
        return enter_strict_mode(thread, call);
    }
    return (uint32_t)call->args[0] == SECCOMP_SET_MODE_FILTER ? install_filter(thread, call) : call_as_given(call);
}
