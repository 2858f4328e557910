/* The program's signal stack, which is emulated: the kernel knows only the runtime's. */
#ifndef ICHNAEA_RUNTIME_SIGNAL_STACK_H
#define ICHNAEA_RUNTIME_SIGNAL_STACK_H

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

bool signal_stack_holds(const stack_t *stack, uintptr_t rsp);

/* SS_DISABLE, SS_ONSTACK or 0, for a thread at `rsp`. */
int signal_stack_state(const stack_t *stack, uintptr_t rsp);

/* As sigaltstack does. 0 or a negative errno. */
int signal_stack_set(stack_t *stack, const stack_t *wanted, uintptr_t rsp);

#endif
