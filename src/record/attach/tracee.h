/* One thread under ptrace. The caller has SIGCHLD blocked, and makes all these calls from one thread. */
#ifndef ICHNAEA_RECORD_ATTACH_TRACEE_H
#define ICHNAEA_RECORD_ATTACH_TRACEE_H

#include "record/attach/target.h"

#include <sys/user.h>

#define SYSCALL_INSTRUCTION_SIZE 2U

enum tracee_state {
    TRACEE_RUNNING,
    TRACEE_STOPPED,   /* by us */
    TRACEE_SUSPENDED, /* by SIGSTOP or its like */
    TRACEE_AT_CALL,   /* entering or leaving a system call */
    TRACEE_GONE,      /* ended, or detached from */
};

struct tracee {
    pid_t tid;
    enum tracee_state state;
    struct user_regs_struct regs; /* as they were when it stopped for us */
    uint64_t mask;
    uint64_t call; /* the system call that it is in; under restart_syscall, the original one if known */
    bool changed;  /* its registers and mask now differ from `regs` and `mask` */
};

/* Seizes the thread and asks it to stop. 0, or an errno. */
int tracee_seize(struct tracee *tracee, pid_t tid);

/* Waits until it stops or is gone, and lets signals through meanwhile. False if it still runs at the deadline. */
bool tracee_wait(struct tracee *tracee, const struct target *target, gint64 deadline);

/* Gives a stopped thread other registers, and blocks its signals. */
bool tracee_redirect(struct tracee *tracee, const struct user_regs_struct *regs);

/* Runs it to its next entry into or return from a system call, and gives the registers there. */
bool tracee_run_to_call(struct tracee *tracee, const struct target *target, gint64 deadline,
                        struct user_regs_struct *regs);

/* Both detach. The first puts back the saved registers and signal mask, and the second leaves them as they are now. */
void tracee_restore_and_detach(struct tracee *tracee);
void tracee_detach(struct tracee *tracee);

/* The enum restart_code of the system call that the stop interrupted, or 0. */
int64_t tracee_restart_code(const struct tracee *tracee);

/* The registers to resume the thread with. They make an interrupted system call start again. */
struct user_regs_struct tracee_resume_registers(const struct tracee *tracee);

/* The stopped thread, for remote calls. They are to end with its `regs`. */
struct remote_thread tracee_lend(const struct tracee *tracee, const struct target *target);

/* Where its rseq area lies from its FS base, and the size that it was registered with, which is 0 if it has none. */
void tracee_find_rseq(const struct tracee *tracee, int64_t *offset, uint64_t *size);

/* Whether the kernel started it, for io_uring. Such a thread never runs the program's code. */
static inline bool tracee_is_kernel_worker(const struct tracee *tracee)
{
    return tracee->regs.rip == 0 && tracee->regs.rsp == 0;
}

/* Refuses a thread that uses what the runtime needs for itself. */
bool tracee_check(const struct tracee *tracee, GError **error);

#endif
