#include "runtime/base/thread.h"

#include "kernel/constants.h"
#include "runtime/base/lock.h"
#include "runtime/base/runtime.h"

#include <sys/stat.h>

/* One mapping holds the signal stack, the runtime's stack and the block, in that order. */
#define BLOCK_OFFSET (2 * THREAD_STACK_SIZE)

const void *thread_entry_point;
static struct thread *_Atomic threads;

static struct thread *map_block(void)
{
    uint8_t *mapping = memory_map(BLOCK_OFFSET + sizeof(struct thread));
    if (mapping == NULL) {
        return NULL;
    }
    struct thread *thread = (struct thread *)(mapping + BLOCK_OFFSET);
    thread->self = thread;
    thread->stack_top = (uintptr_t)thread;
    thread->enter = thread_entry_point;
    thread->in_use = 1;
    thread->next = threads;
    threads = thread;
    return thread;
}

static struct thread *prepare(struct thread *thread, struct process *process)
{
    if (thread != NULL) {
        thread->in_use = 1;
        thread->process = process;
        thread->site = SITE_INDEX_STARTING;
        thread->deferred = 0;
        thread->thunk_rsp = 0;
        thread->call_result = CALL_RESTART;
        thread->attempt_rsp = 0;
        thread->recovery_pc = 0;
        thread->regs_before = NULL;
        thread->own_gs = 0;
        thread->tid = 0;
        thread->lock_owner = 0;
        thread->is_vfork_child = false;
        thread->touch.held = (struct line_set){0};
        thread->touch.followups.size = 0;
        thread->clear_tid = 0;
        thread->loading = 0;
        thread->had_rseq = false;
        thread->debugger_waits = 0;
        thread->guard = (struct thread_guard){.opened_pages = thread->guard.opened_pages,
                                              .pinned_pages = thread->guard.pinned_pages};
        thread->guard.opened_pages.size = 0;
        thread->guard.pinned_pages.size = 0;
        thread->touch.unlocked = 0;
        thread->touch.writes.state = 0;
        thread->sleep.state = 0;
        thread->log.locks.size = 0;
        thread->log.has_unlogged_locks = false;
        thread->returns.activations.size = 0;
        thread->returns.thrown_from = 0;
        thread->returns.jumping_to = 0;
        thread->signals = (struct thread_signals){.stack.ss_flags = SS_DISABLE};
    }
    return thread;
}

static struct thread *free_block(void)
{
    struct thread *thread = threads;
    while (thread != NULL && thread->in_use != 0) {
        thread = thread->next;
    }
    return thread != NULL ? thread : map_block();
}

struct thread *thread_create(struct process *process)
{
    leaf_lock();
    struct thread *thread = prepare(free_block(), process);
    leaf_unlock();
    return thread;
}

void process_identify(struct process *process)
{
    process->parent_pid = (uint32_t)SYS(getppid);
    /* getppid returns 0 only if the parent is in another PID namespace. Otherwise the inherited namespace is right. */
    if (process->pid == 0 || process->parent_pid == 0) {
        struct stat status = {0};
        SYS(stat, "/proc/thread-self/ns/pid", &status);
        process->pid_namespace = (uint32_t)status.st_ino;
    }
    process->pid = (uint32_t)SYS(getpid);
}

void thread_identify(struct thread *thread)
{
    thread->tid = (uint32_t)SYS(gettid);
    thread->lock_owner = owner_of(thread->process->pid_namespace, thread->tid);
}

struct thread *thread_create_first(struct process *process)
{
    struct thread *thread = prepare(free_block(), process);
    if (thread != NULL) {
        thread_identify(thread);
        cpu_set_gs_base((uintptr_t)thread);
    }
    return thread;
}

stack_t thread_signal_stack(const struct thread *thread)
{
    return (stack_t){.ss_sp = (void *)((uintptr_t)thread - BLOCK_OFFSET), .ss_size = THREAD_STACK_SIZE};
}

static bool is_block(uintptr_t address)
{
    const struct thread *thread = threads;
    while (thread != NULL && (uintptr_t)thread != address) {
        thread = thread->next;
    }
    return thread != NULL;
}

struct thread *thread_in_handler(uintptr_t gs, const stack_t *signal_stack)
{
    const uintptr_t owner = (uintptr_t)signal_stack->ss_sp + BLOCK_OFFSET;
    /* Until it is armed, a child of vfork has its parent's signal stack. */
    const bool gs_is_ours = likely(gs == owner) || signal_stack->ss_size != THREAD_STACK_SIZE || is_block(gs);
    return (struct thread *)(gs_is_ours ? gs : owner);
}

int64_t thread_arm_gate(void)
{
    return SYS(prctl, KERNEL_PR_SET_SYSCALL_USER_DISPATCH, KERNEL_PR_SYS_DISPATCH_ON, runtime_text_start(),
               runtime_text_end() - runtime_text_start(), NULL);
}

int64_t thread_arm(struct thread *thread)
{
    const stack_t stack = thread_signal_stack(thread);
    const int64_t result = SYS(sigaltstack, &stack, NULL);
    return result != 0 ? result : thread_arm_gate();
}

struct thread *thread_list(void)
{
    return threads;
}
