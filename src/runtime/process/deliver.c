#include "runtime/process/deliver.h"

#include "runtime/arch/context.h"
#include "runtime/arch/xstate.h"
#include "runtime/base/runtime.h"
#include "runtime/code/policy.h"
#include "runtime/guard/guard.h"
#include "runtime/guard/program_memory.h"
#include "runtime/objects/line_locks.h"
#include "runtime/objects/touch.h"
#include "runtime/process/crash.h"
#include "runtime/process/fatal.h"
#include "runtime/signal/actions.h"
#include "runtime/signal/mask.h"
#include "runtime/signal/restart.h"
#include "runtime/signal/stack.h"
#include "runtime/sync/system_calls.h"

#define RED_ZONE 128U

struct signal_frame {
    uintptr_t return_address;
    struct kernel_context context;
    siginfo_t info;
};

/* A frame may land in a watched object, such as a stack. */
static bool write_frame(struct thread *thread, uintptr_t address, const struct signal_frame *frame,
                        const struct kernel_context *context)
{
    const uintptr_t vectors = (uintptr_t)frame->context.vector_state;
    const size_t vectors_size = xstate_frame_size(context->vector_state);
    context_to_registers(context, &thread->regs);
    touch_begin(thread);
    if (!runtime.ended) {
        touch_add(thread, address, vectors + vectors_size - address, SPAN_WRITE);
    }
    const struct stack *stack = touch_gather(thread, SIZE_MAX) != 0 ? stack_capture(thread, context->rip) : NULL;
    const bool written = program_write(vectors, context->vector_state, vectors_size) == vectors_size &&
                         program_write(address, frame, sizeof *frame) == sizeof *frame;
    touch_log(thread, stack);
    lines_unlock(thread);
    touch_finish(thread);
    return written;
}

static bool enter_handler(struct thread *thread, const siginfo_t *info, struct kernel_context *context,
                          const struct kernel_action *action, uint64_t mask)
{
    struct thread_signals *signals = &thread->signals;
    restart_meet_handler(thread, context, action);
    if (runtime_has(OPTION_LOCKS) && info->si_code <= SI_USER) {
        sync_signal_delivered(thread, info->si_signo);
    }
    uintptr_t top = context->rsp - RED_ZONE;
    const bool switches = (action->flags & SA_ONSTACK) != 0 && signal_stack_state(&signals->stack, top) == 0;
    if (switches) {
        top = (uintptr_t)signals->stack.ss_sp + signals->stack.ss_size;
    }
    const uintptr_t vectors = (top - xstate_frame_size(context->vector_state)) & ~(uintptr_t)63;
    const uintptr_t address = ((vectors - sizeof(struct signal_frame)) & ~(uintptr_t)15) - sizeof(uintptr_t);
    const bool overflows = (switches || signal_stack_state(&signals->stack, context->rsp) == SS_ONSTACK) &&
                           !signal_stack_holds(&signals->stack, address);

    struct signal_frame frame = {.return_address = action->restorer, .context = *context, .info = *info};
    frame.context.stack = signals->stack;
    frame.context.vector_state = (void *)vectors;
    frame.context.mask = frame.context.old_mask = context->mask | signals->blocked;
    if (overflows || (action->flags & ACTION_HAS_RESTORER) == 0 || !write_frame(thread, address, &frame, context)) {
        return false;
    }
    if ((signals->stack.ss_flags & STACK_AUTO_DISARM) != 0) {
        signals->stack = (stack_t){.ss_flags = SS_DISABLE};
    }
    mask |= action->mask | ((action->flags & SA_NODEFER) != 0 ? 0 : SIGNAL_BIT(info->si_signo));
    signals->blocked = mask & RESERVED_SIGNALS;
    context->mask = mask & ~RESERVED_SIGNALS;
    context->rdi = (uint64_t)info->si_signo;
    context->rsi = address + offsetof(struct signal_frame, info);
    context->rdx = address + offsetof(struct signal_frame, context);
    context->rax = 0;
    context->rsp = address;
    context->rip = action->handler;
    context->flags &= ~(uint64_t)(FLAG_DIRECTION | FLAG_TRAP | FLAG_RESUME);
    guard_check_context(context);
    /* The kernel then resets the vector registers and the key rights, as it does for any handler. */
    context->vector_state = NULL;
    return true;
}

/* Some signals carry the instruction's address, which would be that of our copy. This puts in the program's. */
static void name_own_instruction(siginfo_t *info, const struct kernel_context *context)
{
    if (info->si_signo == SIGILL || info->si_signo == SIGFPE || signal_is_step(info)) {
        info->si_addr = (void *)context->rip;
    } else if (info->si_signo == SIGSYS) {
        info->si_call_addr = (void *)context->rip;
    }
}

static void take_default_action(struct thread *thread, const siginfo_t *info, struct kernel_context *context)
{
    if (!default_action_kills(info->si_signo)) {
        signal_send_to_self(thread, info);
    } else if (thread->process->pid != 1 || signal_is_fault(info)) {
        fatal_end_process(thread, info, context);
    }
}

/* False if a handler's frame could not be built. */
static bool try_to_deliver(struct thread *thread, siginfo_t *info, struct kernel_context *context)
{
    struct thread_signals *signals = &thread->signals;
    const uint64_t mask = signals->waiting ? signals->wait_mask : context->mask | signals->blocked;
    const bool is_blocked = (mask & RESERVED_SIGNALS & SIGNAL_BIT(info->si_signo)) != 0;
    const struct kernel_action action = action_get(thread, info->si_signo);
    if (signal_is_fault(info)) {
        name_own_instruction(info, context);
    }
    if (signal_is_fault(info) && (is_blocked || action.handler == HANDLER_IGNORE)) {
        fatal_end_process(thread, info, context);
    } else if (is_blocked) {
        pending_keep(thread, info);
    } else if (action.handler == HANDLER_DEFAULT) {
        take_default_action(thread, info, context);
    } else if (action.handler != HANDLER_IGNORE) {
        struct registers interrupted;
        context_to_registers(context, &interrupted);
        const bool entered = enter_handler(thread, info, context, &action, mask);
        if (entered) {
            crash_note_caught(thread, info, &interrupted, context->rsp, action.flags);
        }
        if ((action.flags & SA_RESETHAND) != 0) {
            action_set(thread, info->si_signo,
                       &(struct kernel_action){HANDLER_DEFAULT, action.flags, action.restorer, action.mask});
        }
        return entered;
    }
    return true;
}

static void raise_bad_frame(struct thread *thread, struct kernel_context *context, bool may_be_handled)
{
    siginfo_t info = {.si_signo = SIGSEGV, .si_code = SI_KERNEL};
    if (!may_be_handled || !try_to_deliver(thread, &info, context)) {
        fatal_end_process(thread, &info, context);
    }
}

void deliver(struct thread *thread, siginfo_t *info, struct kernel_context *context)
{
    const bool delivered = try_to_deliver(thread, info, context);
    thread->signals.waiting = false;
    if (!delivered) {
        raise_bad_frame(thread, context, info->si_signo != SIGSEGV);
    }
}

/* A copy, since the kernel could not read a guarded page once the handler has closed it. */
static bool load_vectors(struct kernel_context *saved, void *area)
{
    const uintptr_t from = (uintptr_t)saved->vector_state;
    const size_t room = xstate_frame_size(area);
    if (from == 0) {
        return true;
    }
    if (program_read(area, from, XSTATE_HEADER) != XSTATE_HEADER) {
        return false;
    }
    const size_t size = xstate_frame_size(area);
    saved->vector_state = size <= room ? area : saved->vector_state;
    return size > room || program_read(area, from, size) == size;
}

void deliver_return(struct thread *thread, struct kernel_context *context)
{
    struct kernel_context saved;
    if (program_read(&saved, context->rsp, sizeof saved) != sizeof saved ||
        !load_vectors(&saved, context->vector_state)) {
        raise_bad_frame(thread, context, true);
        return;
    }
    crash_note_return(thread, context->rsp - sizeof(uintptr_t));
    signal_stack_set(&thread->signals.stack, &saved.stack, context->rsp);
    thread->signals.blocked = saved.mask & RESERVED_SIGNALS;
    saved.mask &= ~RESERVED_SIGNALS;
    saved.stack = context->stack;
    saved.rip = patch_stand_in(saved.rip);
    *context = saved;
}
