/*
 * Waits that the tracer interrupts for reasons of its own.
 *
 * The thread goes back to its `syscall` instruction with signals.restart set, as the kernel would leave it. The kernel
 * remembers how much of a sleep is left until the next rt_sigreturn, so meanwhile the handler returns without one.
 */
#ifndef ICHNAEA_RUNTIME_SIGNAL_RESTART_H
#define ICHNAEA_RUNTIME_SIGNAL_RESTART_H

#include "format/attach.h"
#include "runtime/arch/syscall_call.h"
#include "runtime/base/thread.h"
#include "runtime/signal/actions.h"

/* How to restart a call that failed with EINTR because of a signal that the program will not see. */
enum restart_code restart_code_for(const struct syscall_call *call);

/* At least as many as there are threads in SLEEP_DISPLACED, so that most wakes need not look for those. */
extern _Atomic uint32_t displaced_sleeps;

/* Ends the thread's sleep on a futex, and returns the state that it had. */
uint32_t restart_end_sleep(struct thread *thread);

/* Writes what is left of a sleep where the program has asked for it. False if that faults. The guard is open. */
bool restart_give_remainder(const struct thread *thread);

/* The call is not going to come back to the gate. If it has a result already, as after part of a transfer, makes it
 * return that, and says so. */
bool restart_settle(struct thread *thread, struct kernel_context *context);

/* The program's handler is about to run, which ends such a call after all, unless the action restarts it. */
void restart_meet_handler(struct thread *thread, struct kernel_context *context, const struct kernel_action *action);

/* Does what rt_sigreturn would, except that it does not restore the signal stack. */
_Noreturn void restart_return(const struct kernel_context *context);

/* First thing in the handler: if the signal interrupted restart_return, finishes that in the context. */
void restart_finish_return(struct kernel_context *context);

#endif
