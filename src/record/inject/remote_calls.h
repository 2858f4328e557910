/* System calls made by a thread of another process, which we hold with ptrace. They need
 * nothing of a libc. If the recorder dies meanwhile, the thread goes back to its work unaided. */
#ifndef ICHNAEA_RECORD_INJECT_REMOTE_CALLS_H
#define ICHNAEA_RECORD_INJECT_REMOTE_CALLS_H

#include "base/error.h"

#include <signal.h>
#include <stdint.h>
#include <sys/user.h>
#include <sys/wait.h>

#define REMOTE_STUB_ROOM 288U

struct remote_thread {
    pid_t tid;
    int memory;                   /* its /proc/PID/mem */
    struct user_regs_struct regs; /* with which it would go on */
    uint64_t mask;

    /* For remote_calls.c alone. */
    uint64_t stub;
    bool had_winch; /* one was pending for this thread, and has merged with the stub's */
    uint8_t displaced[REMOTE_STUB_ROOM];
};

/* Waits for the next stop of the thread that the caller holds, which may have got a new id from exec. Returns false if
 * it has ended, and leaves that for its parent to collect. */
bool remote_await_stop(idtype_t kind, pid_t tid, siginfo_t *stop);

/* The signal with which to continue the thread from that stop, as ptrace takes it. */
void *remote_stop_signal(const siginfo_t *stop);

/* `spare` is the address of REMOTE_STUB_ROOM executable bytes that nothing uses. */
bool remote_calls_begin(struct remote_thread *thread, uint64_t spare);

/* Returns the call's result, or -ESRCH if the thread has gone. */
int64_t remote_call(const struct remote_thread *thread, uint64_t number, const uint64_t args[6]);

/* Runs code that ends with a jump to remote_report_address, and returns what it left in r8; or -ESRCH. */
int64_t remote_run(const struct remote_thread *thread, uint64_t code);
uint64_t remote_report_address(const struct remote_thread *thread);

/* Gives the thread its signal mask back, and these registers. It stays stopped. */
void remote_calls_end(const struct remote_thread *thread, const struct user_regs_struct *regs);

#endif
