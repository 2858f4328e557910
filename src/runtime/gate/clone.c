/* New threads and processes. Neither inherits the gate, so each is armed before its first instruction. */
#include "kernel/structs.h"
#include "runtime/base/lock.h"
#include "runtime/base/runtime.h"
#include "runtime/code/policy.h"
#include "runtime/gate/calls.h"
#include "runtime/gate/seccomp.h"
#include "runtime/gate/threads.h"
#include "runtime/guard/guard.h"
#include "runtime/guard/program_memory.h"
#include "runtime/guard/stop.h"
#include "runtime/guard/views.h"
#include "runtime/log/log.h"
#include "runtime/objects/line_locks.h"
#include "runtime/objects/registry.h"
#include "runtime/process/control.h"
#include "runtime/process/process.h"
#include "runtime/signal/actions.h"
#include "runtime/signal/mask.h"
#include "runtime/sync/threads.h"
#include "runtime/watch/lifetimes.h"

#include <linux/sched.h>

struct request {
    uint64_t flags;
    uintptr_t stack_top; /* 0 to go on with the parent's */
    uintptr_t child_tid;
    uint64_t mask;    /* the parent's real one */
    uint64_t args[6]; /* for the kernel */
    union {
        struct kernel_clone_args fields;
        uint8_t bytes[256];
    } copy;
};

/* What a child that shares memory, and is no thread, has of its own. */
struct shared_vm_child {
    struct process process;
    struct signal_actions actions;
};

/* False if the kernel is going to refuse it. */
static bool read_request(const struct syscall_call *call, struct request *request)
{
    const struct kernel_clone_args *fields = &request->copy.fields;
    if (call->number == SYS_clone) {
        request->flags = (uint32_t)call->args[0];
        request->stack_top = call->args[1];
        request->child_tid = call->args[3];
    } else if (call->number == SYS_clone3) {
        const size_t size = min_u64(call->args[1], sizeof request->copy);
        if (size < CLONE_ARGS_SIZE_VER0 || program_read(&request->copy, call->args[0], size) != size ||
            (fields->stack == 0) != (fields->stack_size == 0)) {
            return false;
        }
        request->flags = fields->flags;
        request->stack_top = fields->stack + fields->stack_size;
        request->child_tid = fields->child_tid;
    } else if (call->number == SYS_vfork) {
        request->flags = CLONE_VM | CLONE_VFORK;
    }
    return true;
}

static void take_requested_state(struct thread *child, const struct request *request)
{
    child->regs.gpr[RSP] = request->stack_top != 0 ? request->stack_top : child->regs.gpr[RSP];
    child->clear_tid = (request->flags & CLONE_CHILD_CLEARTID) != 0 ? request->child_tid : 0;
    child->set_tid = (request->flags & CLONE_CHILD_SETTID) != 0 ? request->child_tid : 0;
    child->clone_flags = request->flags;
    child->signals.pending = 0;
}

static void arm_child(struct thread *thread)
{
    struct signal_actions *actions = thread->process->actions;
    if (thread_arm(thread) != 0) {
        report(GAP_UNTRACED_CHILD,
               "The kernel refused to send the system calls of thread %u to Ichnaea, so their accesses may be missing.",
               thread->tid);
    }
    if ((thread->clone_flags & CLONE_SIGHAND) == 0) {
        actions_after_fork(actions, thread->process->pid);
    }
    if ((thread->clone_flags & CLONE_CLEAR_SIGHAND) != 0) {
        actions_clear_handlers(actions);
    }
}

/* The kernel has failed to write it if the page was closed. */
static void write_own_id(struct thread *thread)
{
    if (thread->set_tid != 0 && loans_are_needed()) {
        program_write(thread->set_tid, &thread->tid, sizeof thread->tid);
    }
}

void clone_child_start(struct thread *thread)
{
    const bool is_process = (thread->clone_flags & CLONE_THREAD) == 0;
    if (thread->is_vfork_child) {
        /* The kernel is done with the parent's arguments, but the parent cannot say so. */
        loans_end(thread->vfork_parent);
    }
    if (is_process) {
        process_identify(thread->process);
    }
    thread_identify(thread);
    if (is_process) {
        process_announce(thread->process, 0);
    }
    arm_child(thread);
    mask_release(thread, thread->signals.deferred.mask);
    guard_open(thread);
    if (thread->is_vfork_child) {
        /* A page that was opened for those arguments would hide this child's accesses. */
        guard_after_thread(thread->vfork_parent);
    }
    sync_starting(thread, false);
    write_own_id(thread);
    lifetimes_thread_begin(thread, (thread->clone_flags & CLONE_SETTLS) != 0);
    guard_close(thread);
    stop_await(thread);
}

static bool give_own_process(struct thread *child, const struct process *parent, uint64_t flags)
{
    if (child->shared_vm_child == NULL) {
        child->shared_vm_child = memory_take(sizeof *child->shared_vm_child);
    }
    struct shared_vm_child *own = child->shared_vm_child;
    if (own == NULL) {
        return false;
    }
    own->actions = *parent->actions;
    own->process = (struct process){.pid = parent->pid,
                                    .pid_namespace = parent->pid_namespace,
                                    .threads = 1,
                                    .shares_parents_memory = true,
                                    .actions = (flags & CLONE_SIGHAND) != 0 ? parent->actions : &own->actions};
    child->process = &own->process;
    return true;
}

/* Counts a child before it can run, and takes that back if it never does. */
static void count_child(struct process *process, uint64_t flags, int change)
{
    if ((flags & (CLONE_VM | CLONE_VFORK)) == CLONE_VM) {
        runtime.threads += (uint32_t)change;
    }
    if ((flags & CLONE_THREAD) != 0) {
        process->threads += (uint32_t)change;
    } else if (runtime.trace != NULL) {
        runtime.trace->processes += (uint32_t)change;
    }
}

static struct thread *prepare_child(struct thread *thread, const struct request *request)
{
    const uint64_t flags = request->flags;
    struct thread *child = thread_create(thread->process);
    if (child == NULL) {
        return NULL;
    }
    if ((flags & CLONE_THREAD) == 0 && !give_own_process(child, thread->process, flags)) {
        child->in_use = 0;
        return NULL;
    }
    child->regs = thread->regs;
    child->regs.gpr[RAX] = 0;
    child->resume = patch_stand_in(child->regs.rip);
    child->signals.blocked = thread->signals.blocked;
    child->sync.start_key = thread->sync.start_key;
    child->sync.creator = thread->sync.creator;
    child->is_vfork_child = (flags & CLONE_VFORK) != 0;
    if (child->is_vfork_child) {
        child->signals.stack = thread->signals.stack;
        child->vfork_parent = thread;
    }
    take_requested_state(child, request);
    log_change_thread(child);
    return child;
}

static int64_t share_memory(struct thread *thread, const struct syscall_call *call, struct request *request)
{
    const uint64_t flags = request->flags;
    struct thread *child = prepare_child(thread, request);
    if (child == NULL) {
        return -ENOMEM;
    }
    /* The child is counted first, so that no page is opened for the call as if there were one thread. */
    count_child(thread->process, flags, 1);
    kernel_views_begin(thread, call->number, request->args);
    const bool is_held = mask_hold(thread, signals_to_hold(), &request->mask);
    child->signals.deferred.mask = request->mask;
    const int64_t result = is_held ? call_made(gate_clone(call->number, request->args, child)) : CALL_RESTART;
    if (result > 0 && (flags & CLONE_VFORK) != 0 && child->tid != 0) {
        /* If the child was killed inside the runtime, its locks would seem to have a live owner until it is reaped. */
        process_abandon_thread(child);
    }
    if (is_held) {
        mask_release(thread, request->mask);
    }
    kernel_views_end(thread, call->number, result);
    if (result < 0) {
        count_child(thread->process, flags, -1);
    }
    if (result > 0 && (flags & (CLONE_VFORK | CLONE_THREAD)) == CLONE_VFORK) {
        sync_joined_process(thread, (uint32_t)result, 0);
    }
    if (result < 0 || (flags & CLONE_VFORK) != 0) {
        /* A child that called exec, or was killed in a call, has left open the pages that the call needed. */
        guard_after_thread(child);
        child->in_use = 0;
    }
    return result;
}

static void become_child(struct thread *thread, const struct request *request, uint32_t space)
{
    const uint32_t parent_space = runtime.space;
    process_identify(thread->process);
    thread_identify(thread);
    thread->is_vfork_child = false;
    thread->process->threads = 1;
    thread->process->shares_parents_memory = false;
    thread->process->awaits_debugger = false;
    runtime.threads = 1;
    runtime.space = space;
    locks_reset();
    for (struct thread *other = thread_list(); other != NULL; other = other->next) {
        other->in_use = other == thread;
        log_forget(other);
    }
    take_requested_state(thread, request);
    arm_child(thread);
    process_announce(thread->process, parent_space);
    control_catch_up(thread);
    runtime_lock();
}

static void log_fork(struct thread *thread, uint32_t space, bool has_failed)
{
    struct fork_record *record = log_begin(thread, RECORD_FORK, sizeof *record, 0, log_now(thread));
    if (record != NULL) {
        record->child_space = space;
        record->failed = has_failed;
        log_end(thread, record);
    }
}

/* The child is to return on its copy of this stack. It gets the stack that was asked for when the runtime leaves. */
static void leave_out_stack(const struct syscall_call *call, struct request *request)
{
    request->args[1] = 0;
    if (call->number == SYS_clone3) {
        request->copy.fields.stack = request->copy.fields.stack_size = 0;
        request->args[0] = (uintptr_t)&request->copy;
        request->args[1] = min_u64(call->args[1], sizeof request->copy);
    }
}

static int64_t copy_memory(struct thread *thread, const struct syscall_call *call, struct request *request)
{
    /* With every lock held, the child's objects are those of one moment, and nothing of ours is half changed. */
    lines_lock_all(thread);
    const uint32_t space = runtime.trace != NULL ? ++runtime.trace->last_space : 0;
    log_fork(thread, space, false);
    registry_count_holder(1);
    count_child(thread->process, request->flags, 1);
    leaf_lock();
    const uint64_t *args = request->args;
    const int64_t result = call_made(cpu_syscall(call->number, args[0], args[1], args[2], args[3], args[4], 0));
    if (result == 0) {
        become_child(thread, request, space);
    } else {
        leaf_unlock();
    }
    if (result < 0) {
        log_fork(thread, space, true);
        registry_count_holder(-1);
        count_child(thread->process, request->flags, -1);
    }
    lines_unlock_all(thread);
    return result;
}

/* A loan could not be kept while the locks are taken. These are seldom given, so the kernel finds them in place. */
static void open_for_ids(struct thread *thread, const struct syscall_call *call, const struct request *request)
{
    const struct kernel_clone_args *fields = &request->copy.fields;
    const bool has_fields = call->number == SYS_clone3;
    if ((request->flags & CLONE_PARENT_SETTID) != 0) {
        guard_acquire_in_place(thread, has_fields ? fields->parent_tid : call->args[2], sizeof(pid_t));
    }
    if ((request->flags & CLONE_PIDFD) != 0) {
        guard_acquire_in_place(thread, has_fields ? fields->pidfd : call->args[2], sizeof(int));
    }
    guard_acquire_in_place(thread, fields->set_tid, (uint32_t)fields->set_tid_size * sizeof(pid_t));
}

static int64_t fork_process(struct thread *thread, const struct syscall_call *call, struct request *request)
{
    runtime_lock();
    if ((request->flags & CLONE_CHILD_SETTID) != 0) {
        guard_cancel_views(request->child_tid, request->child_tid + sizeof(uint32_t));
    }
    leave_out_stack(call, request);
    open_for_ids(thread, call, request);
    guard_before_fork();
    const bool is_held = mask_hold(thread, signals_to_hold(), &request->mask);
    const int64_t result = is_held ? copy_memory(thread, call, request) : CALL_RESTART;
    guard_after_fork(thread, result == 0);
    if (is_held) {
        mask_release(thread, request->mask);
    }
    if (result == 0) {
        sync_starting(thread, true);
        write_own_id(thread);
        lifetimes_after_fork(thread);
    }
    runtime_unlock();
    return result;
}

int64_t on_clone(struct thread *thread, const struct syscall_call *call)
{
    struct request request = {0};
    if (!read_request(call, &request)) {
        return call_as_given(call);
    }
    memcpy(request.args, call->args, sizeof request.args);
    /* A fault in the trace can be survived only while signals are not blocked. The fork cannot be logged before they
     * are, since a signal may still make the call start again. */
    log_check_reach(thread);
    sync_creating(thread, request.flags, request.child_tid);
    if ((request.flags & CLONE_THREAD) == 0) {
        patch_learn();
    }
    if ((request.flags & CLONE_VM) == 0) {
        return fork_process(thread, call, &request);
    }
    if ((request.flags & CLONE_VFORK) == 0) {
        guard_before_thread();
    }
    return share_memory(thread, call, &request);
}
