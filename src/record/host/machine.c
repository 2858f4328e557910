#include "record/host/machine.h"

#include "kernel/calls.h"
#include "kernel/constants.h"
#include "record/host/limits.h"

#include <asm/hwcap2.h>
#include <cpuid.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/membarrier.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

bool machine_has_pkeys(GError **error)
{
    const int key = pkey_alloc(0, 0);
    if (key >= 0) {
        pkey_free(key);
        return true;
    }
    const int cause = errno;
    unsigned unused = 0;
    unsigned features = 0;
    if (__get_cpuid_count(7, 0, &unused, &unused, &features, &unused) == 0 || (features & bit_PKU) == 0) {
        return fail_with(error, "this processor has no memory protection keys, or its hypervisor hides them; "
                                "use --backend mprotect, or a machine whose /proc/cpuinfo lists `pku`");
    }
    if ((features & bit_OSPKE) == 0) {
        return fail_with(error, "the kernel has memory protection keys switched off; use --backend mprotect, or boot a "
                                "kernel that has CONFIG_X86_INTEL_MEMORY_PROTECTION_KEYS, without `nopku`");
    }
    return fail_with(error,
                     "memory protection keys are refused (pkey_alloc: %s); use --backend mprotect, or allow the "
                     "pkey calls in the container's seccomp profile",
                     g_strerror(cause));
}

bool machine_has_dispatch(GError **error)
{
    static const char selector = KERNEL_SYSCALL_DISPATCH_FILTER_ALLOW;
    if (prctl(KERNEL_PR_SET_SYSCALL_USER_DISPATCH, KERNEL_PR_SYS_DISPATCH_ON, 0UL, 0UL, &selector) == 0) {
        prctl(KERNEL_PR_SET_SYSCALL_USER_DISPATCH, KERNEL_PR_SYS_DISPATCH_OFF, 0UL, 0UL, 0UL);
        return true;
    }
    if (errno == EINVAL) {
        return fail_with(error, "this kernel lacks syscall user dispatch; use Linux 5.11 or later, and avoid emulators "
                                "such as QEMU's user mode or gVisor");
    }
    return fail_with(error,
                     "syscall user dispatch is forbidden here (%s); try `sysctl kernel.syscall_user_dispatch=1`, "
                     "or allow that prctl in the container's seccomp profile",
                     g_strerror(errno));
}

bool machine_has_fsgsbase(GError **error)
{
    return (getauxval(AT_HWCAP2) & HWCAP2_FSGSBASE) != 0 ||
           fail_with(error, "the FSGSBASE instructions are unavailable; use Linux 5.9 or later, booted without "
                            "`nofsgsbase`, on a processor whose /proc/cpuinfo lists `fsgsbase`");
}

bool machine_can_patch(GError **error)
{
    const long commands = syscall(SYS_membarrier, MEMBARRIER_CMD_QUERY, 0, 0);
    return (commands > 0 && (commands & MEMBARRIER_CMD_PRIVATE_EXPEDITED_SYNC_CORE) != 0) ||
           fail_with(error, "membarrier cannot synchronise cores here, and Ichnaea needs that to patch running code; "
                            "allow it in the container's seccomp profile, or use --no-patch");
}

bool machine_can_reserve(GError **error)
{
    return madvise(NULL, 0, KERNEL_MADV_POPULATE_WRITE) == 0 ||
           fail_with(error, "this kernel cannot reserve disk space for a mapping, so a full disk may kill the "
                            "program; use Linux 5.14 or later, or keep --max-size below the free space");
}

bool machine_can_attach(GError **error)
{
    g_autofree char *scope = NULL;
    if (!g_file_get_contents("/proc/sys/kernel/yama/ptrace_scope", &scope, NULL, NULL) || scope[0] == '0') {
        return true;
    }
    if (scope[0] == '3') {
        return fail_with(error, "kernel.yama.ptrace_scope is 3, which forbids attaching until the next boot; "
                                "start the program under `ichnaea record` instead");
    }
    return geteuid() == 0 ||
           fail_with(error, "kernel.yama.ptrace_scope is %c; use sudo, or `sysctl kernel.yama.ptrace_scope=0`",
                     scope[0]);
}

/* It tries on a child, which waits until the pipe is closed. */
bool machine_can_trace_children(GError **error)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) {
        return fail_with(error, "cannot make a pipe: %s; %s", g_strerror(errno), limits_remedy(errno));
    }
    const pid_t child = fork();
    if (child == 0) {
        char byte = 0;
        close(ends[1]);
        _exit(read(ends[0], &byte, 1) != 0);
    }
    const int cause = child > 0 && ptrace(PTRACE_SEIZE, child, NULL, NULL) == 0 ? 0 : errno;
    close(ends[0]);
    close(ends[1]);
    if (child < 0) {
        return fail_with(error, "cannot start a process: %s; %s", g_strerror(cause), limits_remedy(cause));
    }
    kill(child, SIGKILL);
    while (waitpid(child, NULL, 0) == child) {
    }
    return cause == 0 ||
           fail_with(error,
                     "ptrace is refused even for a child (%s); run without a debugger, allow it in the container's "
                     "seccomp profile, or keep kernel.yama.ptrace_scope below 2",
                     g_strerror(cause));
}

bool machine_choose_backend(struct trace_config *config, GError **error)
{
    if (!machine_has_dispatch(error) || !machine_has_fsgsbase(error)) {
        return false;
    }
    if (config->backend == BACKEND_AUTO) {
        /* The fast path of --misuse rests on moved pages. */
        const bool suits_keys = (config->options & OPTION_MISUSE) == 0;
        config->backend = suits_keys && machine_has_pkeys(NULL) ? BACKEND_PKEY : BACKEND_MPROTECT;
        return true;
    }
    return config->backend != BACKEND_PKEY || machine_has_pkeys(error);
}
