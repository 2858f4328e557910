/* Signals as the kernel numbers them and lays them out. */
#ifndef ICHNAEA_RUNTIME_ARCH_SIGNALS_H
#define ICHNAEA_RUNTIME_ARCH_SIGNALS_H

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

#define SIGNAL_COUNT 64
#define SIGNAL_BIT(number) (UINT64_C(1) << ((number)-1))
#define ALL_SIGNALS UINT64_MAX
#define UNBLOCKABLE_SIGNALS (SIGNAL_BIT(SIGKILL) | SIGNAL_BIT(SIGSTOP))

/* What an instruction can raise while the runtime runs it. */
#define FAULT_SIGNALS (SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGBUS) | SIGNAL_BIT(SIGILL) | SIGNAL_BIT(SIGFPE))

/* Raising one of these while it is blocked kills, so the runtime only emulates blocking them. */
#define RESERVED_SIGNALS (FAULT_SIGNALS | SIGNAL_BIT(SIGSYS))
#define RESERVED_SIGNAL_COUNT 5

#define STACK_AUTO_DISARM INT32_MIN
#define ACTION_HAS_RESTORER 0x04000000U

#define SIGSYS_BY_SECCOMP 1
#define SIGSYS_BY_DISPATCH 2

struct kernel_context {
    uint64_t context_flags;
    uint64_t link;
    stack_t stack;
    uint64_t r8, r9, r10, r11, r12, r13, r14, r15, rdi, rsi, rbp, rbx, rdx, rax, rcx, rsp, rip, flags;
    uint64_t segments;
    uint64_t error;
    uint64_t trap_number;
    uint64_t old_mask;
    uint64_t fault_address;
    void *vector_state;
    uint64_t reserved[8];
    uint64_t mask;
};

struct kernel_action {
    uintptr_t handler;
    uint64_t flags;
    uintptr_t restorer;
    uint64_t mask;
};

/* Whether an instruction raised it. */
static inline bool signal_is_fault(const siginfo_t *info)
{
    return (SIGNAL_BIT(info->si_signo) & (RESERVED_SIGNALS | SIGNAL_BIT(SIGTRAP))) != 0 && info->si_code > 0;
}

static inline bool fault_was_write(const struct kernel_context *context)
{
    return (context->error & 0x2U) != 0;
}

static inline bool signal_is_step(const siginfo_t *info)
{
    return info->si_signo == SIGTRAP && info->si_code == TRAP_TRACE;
}

#endif
