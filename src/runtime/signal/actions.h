/* The program's signal actions. The kernel is given our handler in place of each of the program's, and of each default
 * action that kills. */
#ifndef ICHNAEA_RUNTIME_SIGNAL_ACTIONS_H
#define ICHNAEA_RUNTIME_SIGNAL_ACTIONS_H

#include "runtime/base/thread.h"

#define HANDLER_DEFAULT ((uintptr_t)0)
#define HANDLER_IGNORE ((uintptr_t)1)

/* The runtime's one real handler. main/ sets it. */
extern void (*actions_own_handler)(int number, siginfo_t *info, void *context);

/* Saves the kernel's present actions as the program's, and installs ours. */
void actions_take_over(struct signal_actions *actions);

/* Hands the kernel what the program has set for these signals, and takes them over again. */
void actions_give_back(const struct signal_actions *actions, uint64_t signals);
void actions_install(const struct signal_actions *actions, uint64_t signals);

struct kernel_action action_get(const struct thread *thread, int number);
void action_set(struct thread *thread, int number, const struct kernel_action *action);

/* For a new process with its own copy of the actions. */
void actions_after_fork(struct signal_actions *actions, uint32_t pid);

/* Resets each handled signal to its default action, as exec does. */
void actions_clear_handlers(struct signal_actions *actions);

/* The reserved signals that the program ignores. */
uint64_t actions_ignored(const struct signal_actions *actions);

bool default_action_kills(int number);
bool needs_our_handler(const struct signal_actions *actions, int number);

#endif
