/* Signals as the kernel lays them out, and as the program believes them to be. */
#ifndef ICHNAEA_RUNTIME_SIGNAL_STATE_H
#define ICHNAEA_RUNTIME_SIGNAL_STATE_H

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

#define SIGNAL_COUNT 64
#define SIGNAL_BIT(number) (UINT64_C(1) << ((number)-1))
#define ALL_SIGNALS UINT64_MAX
#define UNBLOCKABLE_SIGNALS (SIGNAL_BIT(SIGKILL) | SIGNAL_BIT(SIGSTOP))

/* What an instruction can raise while the runtime runs it. */
#define FAULT_SIGNALS (SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGBUS) | SIGNAL_BIT(SIGILL) | SIGNAL_BIT(SIGFPE))

/* Raising one of these while it is blocked kills, so they are blocked only in the program's belief. */
#define RESERVED_SIGNALS (FAULT_SIGNALS | SIGNAL_BIT(SIGSYS))
#define RESERVED_SIGNAL_COUNT 5

#define STACK_AUTO_DISARM INT32_MIN
#define ACTION_HAS_RESTORER 0x04000000U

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

struct signal_actions {
    struct kernel_action of[SIGNAL_COUNT + 1];
    bool is_init; /* of a PID namespace: the kernel drops its signals that have no handler */
};

/* A signal that arrived while the runtime ran. */
struct deferred_signal {
    siginfo_t info;
    uint64_t mask; /* the real one, before all others were blocked behind it */
    uint64_t error;
    uint64_t trap_number;
    uint64_t fault_address;
};

struct thread_signals {
    uint64_t blocked; /* the reserved signals that the program has blocked */
    uint64_t pending; /* those of them that were sent meanwhile */
    stack_t stack;    /* the program's signal stack; the real one is always ours */
    uint64_t wait_mask;
    bool waiting;     /* in sigsuspend or its like, which put wait_mask in force */
    bool interrupted; /* by a signal that the program will not see */
    bool summoned;    /* a control signal or a summons could not be deferred, and is to be sent again */
    bool returning;   /* the handler has looked at `summoned` for the last time */
    bool told;        /* a control signal has come, and the trace's header has yet to be obeyed */
    int restart;      /* see restart.h */
    struct deferred_signal deferred;
    siginfo_t pending_info[RESERVED_SIGNAL_COUNT];
};

#endif
