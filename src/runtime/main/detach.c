#include "runtime/main/detach.h"

#include "format/writer.h"
#include "runtime/base/control_signal.h"
#include "runtime/base/lock.h"
#include "runtime/base/runtime.h"
#include "runtime/calls/calls.h"
#include "runtime/code/policy.h"
#include "runtime/gate/loading.h"
#include "runtime/guard/guard.h"
#include "runtime/guard/views.h"
#include "runtime/log/file.h"
#include "runtime/log/log.h"
#include "runtime/main/attach.h"
#include "runtime/main/rescue.h"
#include "runtime/objects/classes.h"
#include "runtime/objects/counts.h"
#include "runtime/objects/registry.h"
#include "runtime/process/control.h"
#include "runtime/process/detach_request.h"
#include "runtime/process/process.h"
#include "runtime/process/recording.h"
#include "runtime/signal/actions.h"
#include "runtime/unwind/stacks.h"
#include "runtime/watch/lifetimes.h"

#include <time.h>

#define RESEND_NS 2000000
#define MOST_IDLE_RESENDS 100U

static struct {
    uint32_t leader_pid;       /* of the attempt under way, which a child of fork knows not to be its own */
    _Atomic uint32_t attempt;  /* rises when one ends */
    _Atomic uint32_t success;  /* the attempt that worked */
    _Atomic uint32_t finished; /* the same, once every thread has disarmed */
    _Atomic uint32_t parked;
    _Atomic uint32_t bell;  /* a futex that the last thread to park raises */
    _Atomic uint32_t armed; /* threads that have yet to disarm, after the attempt that worked */
    uint64_t started_ns;
} state = {.attempt = 1};

/* The signals are sent under the runtime lock, which exec takes, so none can outlive our handler. */
static bool all_are_parked(bool sends_signals)
{
    bool all = true;
    runtime_lock();
    for (struct thread *other = thread_list(); other != NULL; other = other->next) {
        if (other->in_use != 0 && other->parked_in != state.attempt) {
            all = false;
            if (sends_signals && other->tid != 0 && !other->process->shares_parents_memory) {
                control_signal_send(other);
            }
        }
    }
    runtime_unlock();
    return all;
}

static bool gather(void)
{
    static const struct timespec resend_interval = {.tv_nsec = RESEND_NS};
    for (unsigned idle = 1; idle < MOST_IDLE_RESENDS;) {
        const uint32_t parked = state.parked;
        const uint32_t rings = state.bell;
        /* Signals are sent again whenever no thread has parked for a while: they can merge, and threads can be new. */
        if (all_are_parked(idle != 0)) {
            return true;
        }
        word_wait(&state.bell, rings, &resend_interval);
        idle = state.parked == parked ? idle + 1 : 0;
    }
    return false;
}

static void restore_points(struct thread *thread, void *unused)
{
    (void)thread, (void)unused;
    calls_stop();
}

static void restore_code(struct thread *thread, void *unused)
{
    (void)thread, (void)unused;
    patch_undo_all();
}

static void restore_mappings(struct thread *thread, void *unused)
{
    (void)thread, (void)unused;
    guard_lift(0, USER_ADDRESS_END);
    guard_cancel_views(0, USER_ADDRESS_END);
    /* The calls that are made before the next attach go unseen. */
    guard_void_offers();
}

static void end_objects(struct thread *thread, void *unused)
{
    (void)unused;
    registry_count_holder(-1);
    registry_clear(thread);
    lifetimes_stop(thread);
    guard_unmapped(0, USER_ADDRESS_END);
}

/* Libraries may come and go before the next attach, which also brings another trace. */
static void forget_everything(struct thread *thread, void *unused)
{
    (void)thread, (void)unused;
    for (struct module *module = modules_first(); module != NULL; module = modules_first()) {
        recording_withdraw_module(module);
        module_remove(module);
    }
    sites_forget(0, USER_ADDRESS_END);
    loading_forget();
    stacks_clear();
    classes_clear();
    counts_clear();
    for (struct thread *other = thread_list(); other != NULL; other = other->next) {
        log_close(other);
        log_forget(other);
    }
}

/* Ignoring a signal discards any that are pending, and no more of ours can come. */
static void restore_signals(const struct signal_actions *actions)
{
    const struct kernel_action ignore = {.handler = HANDLER_IGNORE};
    SYS(rt_sigaction, SIGSYS, &ignore, NULL, sizeof ignore.mask);
    SYS(rt_sigaction, THREAD_CONTROL_SIGNAL, &ignore, NULL, sizeof ignore.mask);
    for (int number = 1; number <= SIGNAL_COUNT; number++) {
        /* Setting an action that ignores would discard the program's own pending signals too. */
        if (needs_our_handler(actions, number)) {
            actions_give_back(actions, SIGNAL_BIT(number));
        }
    }
}

static void block_all_signals(void)
{
    const uint64_t all = ALL_SIGNALS;
    SYS(rt_sigprocmask, SIG_BLOCK, &all, NULL, sizeof all);
}

static void leave_trace(struct thread *thread, void *unused)
{
    (void)unused;
    process_end(thread, PROCESS_DETACHED);
    control_await_senders();
}

static void undo_everything(struct thread *thread)
{
    /* Separate, so that damage to what one of them needs does not stop the others. */
    static attempt_work *const steps[] = {restore_points, restore_code,      restore_mappings,
                                          end_objects,    forget_everything, leave_trace};
    struct trace_header *trace = runtime.trace;
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        runtime_lock();
        if (rescue_try(steps[i], thread, NULL)) {
            runtime_unlock();
        }
    }
    guard_close_in_handler(thread);

    block_all_signals();
    restore_signals(thread->process->actions);
    guard_stop();
    runtime.trace = NULL;
    thread->process->meta = NULL;
    if (trace != NULL) {
        trace_file_unmap(trace);
    }
    state.success = state.attempt;
}

static void lead(struct thread *thread)
{
    state.started_ns = trace_host_clock().monotonic_ns;
    attach_abi.busy = 1;
    const bool gathered = gather();
    if (gathered) {
        undo_everything(thread);
        state.armed = state.parked;
    } else {
        attach_abi.busy = 0;
    }
    detach_note_attempt(gathered);
    runtime_lock();
    state.leader_pid = 0;
    state.attempt++;
    runtime_unlock();
    word_wake(&state.attempt);
}

void detach_await_others(void)
{
    const uint32_t attempt = state.success;
    if (--state.armed == 0) {
        attach_abi.detach_ns = trace_host_clock().monotonic_ns - state.started_ns;
        attach_abi.busy = 0;
        state.finished = attempt;
        word_wake(&state.finished);
    }
    for (uint32_t finished = state.finished; finished < attempt; finished = state.finished) {
        word_wait(&state.finished, finished, NULL);
    }
}

void detach_now(struct thread *thread, struct kernel_context *context)
{
    /* Once the others count on this thread, a fault cannot be recovered from. */
    thread->attempt_rsp = 0;
    guard_close_in_handler(thread);
    runtime_lock();
    const uint32_t this_attempt = state.attempt;
    const bool leads = state.leader_pid != thread->process->pid;
    if (leads) {
        state.leader_pid = thread->process->pid;
        state.parked = 0;
    } else {
        block_all_signals();
    }
    thread->parked_in = this_attempt;
    const bool is_last = ++state.parked >= thread->process->threads;
    runtime_unlock();

    if (leads) {
        guard_open_in_handler(thread);
        lead(thread);
    } else if (is_last) {
        state.bell++;
        word_wake(&state.bell);
    }
    while (state.attempt == this_attempt) {
        word_wait(&state.attempt, this_attempt, NULL);
    }
    if (state.success == this_attempt) {
        departure_from_handler(thread, context);
    }
    /* This attempt has answered any control signal that came meanwhile, so that need not be sent again. */
    thread->signals.control_resend = false;
}
