#include "runtime/signal/actions.h"

#include "runtime/base/lock.h"

#define HARMLESS_SIGNALS                                                                                               \
    (SIGNAL_BIT(SIGCHLD) | SIGNAL_BIT(SIGCONT) | SIGNAL_BIT(SIGURG) | SIGNAL_BIT(SIGWINCH) | SIGNAL_BIT(SIGTSTP) |     \
     SIGNAL_BIT(SIGTTIN) | SIGNAL_BIT(SIGTTOU))

/* The flags of the program's action that ours must copy, since the kernel acts on them before any handler runs. */
#define MIRRORED_FLAGS ((uint64_t)(SA_RESTART | SA_NOCLDSTOP | SA_NOCLDWAIT))

void (*actions_own_handler)(int number, siginfo_t *info, void *context);

bool default_action_kills(int number)
{
    return (SIGNAL_BIT(number) & HARMLESS_SIGNALS) == 0;
}

bool needs_our_handler(const struct signal_actions *actions, int number)
{
    const struct kernel_action *action = &actions->of[number];
    /* An instruction can raise SIGTRAP, which then kills even the first process of a namespace. */
    const bool is_dropped = actions->is_init && number != SIGTRAP;
    return (SIGNAL_BIT(number) & RESERVED_SIGNALS) != 0 || action->handler > HANDLER_IGNORE ||
           (action->handler == HANDLER_DEFAULT && default_action_kills(number) && !is_dropped);
}

static void install(const struct signal_actions *actions, int number)
{
    const struct kernel_action *action = &actions->of[number];
    const uint64_t mirrored = action->handler > HANDLER_IGNORE ? action->flags & MIRRORED_FLAGS : SA_RESTART;
    /* The handler reads the program's memory, so fault signals stay unblocked in it. */
    const struct kernel_action ours = {.handler = (uintptr_t)actions_own_handler,
                                       .flags = SA_SIGINFO | SA_ONSTACK | ACTION_HAS_RESTORER | mirrored |
                                                ((SIGNAL_BIT(number) & FAULT_SIGNALS) != 0 ? SA_NODEFER : 0),
                                       .restorer = (uintptr_t)signal_restorer,
                                       .mask = ~FAULT_SIGNALS};
    SYS(rt_sigaction, number, needs_our_handler(actions, number) ? &ours : action, NULL, sizeof ours.mask);
}

void actions_take_over(struct signal_actions *actions)
{
    actions->is_init = SYS(getpid) == 1;
    FOR_EACH_BIT (bit, ~UNBLOCKABLE_SIGNALS) {
        struct kernel_action *action = &actions->of[bit + 1];
        SYS(rt_sigaction, bit + 1, NULL, action, sizeof action->mask);
        if (needs_our_handler(actions, (int)bit + 1)) {
            install(actions, (int)bit + 1);
        }
    }
}

void actions_give_back(const struct signal_actions *actions, uint64_t signals)
{
    FOR_EACH_BIT (bit, signals & ~UNBLOCKABLE_SIGNALS) {
        SYS(rt_sigaction, bit + 1, &actions->of[bit + 1], NULL, sizeof signals);
    }
}

void actions_install(const struct signal_actions *actions, uint64_t signals)
{
    FOR_EACH_BIT (bit, signals & ~UNBLOCKABLE_SIGNALS) {
        install(actions, (int)bit + 1);
    }
}

struct kernel_action action_get(const struct thread *thread, int number)
{
    leaf_lock();
    const struct kernel_action action = thread->process->actions->of[number];
    leaf_unlock();
    return action;
}

void action_set(struct thread *thread, int number, const struct kernel_action *action)
{
    leaf_lock();
    thread->process->actions->of[number] = *action;
    install(thread->process->actions, number);
    leaf_unlock();
    if (action->handler == HANDLER_IGNORE) {
        thread->signals.pending &= ~SIGNAL_BIT(number);
    }
}

void actions_after_fork(struct signal_actions *actions, uint32_t pid)
{
    if (actions->is_init != (pid == 1)) {
        actions->is_init = pid == 1;
        actions_install(actions, ALL_SIGNALS);
    }
}

void actions_clear_handlers(struct signal_actions *actions)
{
    for (int number = 1; number <= SIGNAL_COUNT; number++) {
        const bool ignored = actions->of[number].handler == HANDLER_IGNORE;
        actions->of[number] = (struct kernel_action){.handler = ignored ? HANDLER_IGNORE : HANDLER_DEFAULT};
    }
    actions_install(actions, ALL_SIGNALS);
}

uint64_t actions_ignored(const struct signal_actions *actions)
{
    uint64_t ignored = 0;
    FOR_EACH_BIT (bit, RESERVED_SIGNALS) {
        ignored |= (uint64_t)(actions->of[bit + 1].handler == HANDLER_IGNORE) << bit;
    }
    return ignored;
}
