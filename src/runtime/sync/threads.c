#include "runtime/sync/threads.h"

#include "runtime/arch/syscall_call.h"
#include "runtime/base/runtime.h"
#include "runtime/calls/returns.h"
#include "runtime/log/log.h"
#include "runtime/sync/libraries.h"
#include "runtime/sync/locks.h"
#include "runtime/sync/memos.h"
#include "runtime/sync/words.h"
#include "runtime/unwind/walk.h"

#include <linux/sched.h>
#include <string.h>

static enum sync_primitive made_by(uint64_t clone_flags)
{
    return (clone_flags & CLONE_THREAD) != 0 ? PRIMITIVE_THREAD : PRIMITIVE_PROCESS;
}

/* The unwind rules of libc's clone end before its system call, for the child's sake. It has pushed nothing by then. */
static uint32_t creating_stack(struct thread *thread, uint64_t clone_flags)
{
    const uintptr_t pc = thread->regs.rip - SYSCALL_SIZE;
    uint64_t caller = 0;
    if ((clone_flags & (CLONE_VM | CLONE_VFORK)) != CLONE_VM || !is_in_sync_library(pc) ||
        !program_load(thread->regs.gpr[RSP], &caller) || !module_has_code_in_page(page_floor(caller))) {
        return order_stack(thread, pc);
    }
    const struct registers regs = thread->regs;
    thread->regs_before = &regs;
    thread->regs.gpr[RSP] += sizeof caller;
    const uint32_t stack = order_stack(thread, caller - 1);
    thread->regs.gpr[RSP] -= sizeof caller;
    thread->regs_before = NULL;
    return stack;
}

void sync_creating(struct thread *thread, uint64_t clone_flags, uintptr_t clear_tid)
{
    /* A race that --stall proves is shown with where its threads were created. */
    if (!runtime_has(OPTION_LOCKS) && !runtime_has(OPTION_STALL)) {
        return;
    }
    const enum sync_primitive primitive = made_by(clone_flags);
    const uint32_t stack = creating_stack(thread, clone_flags);
    /* No libc makes such a thread, and whoever waits for it may never need to sleep. */
    if (runtime_has(OPTION_LOCKS) &&
        (clone_flags & (CLONE_VM | CLONE_CHILD_CLEARTID | CLONE_SETTLS)) == (CLONE_VM | CLONE_CHILD_CLEARTID)) {
        words_watch(thread, PRIMITIVE_FUTEX, clear_tid, stack);
    }
    thread->sync.start_key = key_hashed(primitive, thread->lock_owner, log_now(thread));
    thread->sync.creator = primitive == PRIMITIVE_THREAD ? thread->tid : thread->process->pid;
    order_log(thread, (struct sync_operand){.key = thread->sync.start_key, .primitive = primitive}, SYNC_CREATE, stack);
}

static void forget_memos(struct thread *thread)
{
    if (thread->sync.memos != NULL) {
        memset(thread->sync.memos, 0, sizeof *thread->sync.memos);
    }
}

void sync_starting(struct thread *thread, bool has_forked)
{
    if (!runtime_has(OPTION_LOCKS) && !runtime_has(OPTION_STALL)) {
        return;
    }
    forget_memos(thread);
    struct sync_operand operand = {
        .key = thread->sync.start_key, .address = thread->sync.creator, .primitive = made_by(thread->clone_flags)};
    order_log(thread, operand, SYNC_START, 0);
    if (has_forked && runtime_has(OPTION_LOCKS)) {
        locks_after_fork(thread);
    }
}

void sync_ending(struct thread *thread, bool ends_process)
{
    if (!runtime_has(OPTION_LOCKS)) {
        return;
    }
    const uint32_t stack = order_stack(thread, thread->regs.rip - SYSCALL_SIZE);
    /* In both libraries a pthread_t is the thread pointer. glibc keeps the word that the kernel clears just behind. */
    const uintptr_t self = cpu_fs_base();
    if (!ends_process && thread->clear_tid != 0 && thread->clear_tid - self >= PAGE_BYTES) {
        words_release(thread, thread->clear_tid, stack);
    }
    struct sync_operand operand = {.key = ends_process ? key_of_closing() : sync_private_key(runtime.space, self),
                                   .address = ends_process ? 0 : thread->tid,
                                   .primitive = ends_process ? PRIMITIVE_PROCESS : PRIMITIVE_THREAD};
    order_log(thread, operand, SYNC_END, stack);
}

void sync_joined_process(struct thread *thread, uint32_t pid, uint32_t stack)
{
    if (runtime_has(OPTION_LOCKS)) {
        order_log(thread,
                  (struct sync_operand){.key = key_of_closing(), .address = pid, .primitive = PRIMITIVE_PROCESS},
                  SYNC_JOIN, stack);
    }
}

/* A thread that was waiting at the attach. What it waits for is not known, but a mutex that it comes back with says so
 * itself, and its address was in a register or in one of libc's frames. */

#define MOST_LIBC_FRAMES 6U
#define MOST_STACK_WORDS 64U

static void add_candidate(struct sync_memos *memos, uint64_t word)
{
    if (word >= PAGE_BYTES && word < USER_ADDRESS_END && memos->candidate_count < COUNT_OF(memos->candidates)) {
        memos->candidates[memos->candidate_count++] = word;
    }
}

static void leave_libc(struct thread *thread, const struct activation *frame, enum ending ending)
{
    (void)frame, (void)ending;
    const uint32_t stack = order_stack(thread, thread->regs.rip);
    order_log_bare(thread, SYNC_CATCH_UP, stack);
    const struct sync_memos *memos = thread->sync.memos;
    for (uint32_t i = 0; memos != NULL && i < memos->candidate_count; i++) {
        if (lock_depth(thread, memos->candidates[i]) == 0 && mutex_is_owned(thread, memos->candidates[i])) {
            lock_was_taken(thread, PRIMITIVE_MUTEX, memos->candidates[i], SYNC_LOCK, stack);
        }
    }
}

void sync_arriving(struct thread *thread)
{
    if (!runtime_has(OPTION_LOCKS)) {
        return;
    }
    forget_memos(thread);
    uintptr_t slots[MOST_LIBC_FRAMES];
    size_t count = 0;
    struct walk walk;
    bool more = walk_start(&walk, &thread->regs, thread->regs.rip, NULL);
    while (more && count < MOST_LIBC_FRAMES && is_in_sync_library(walk.pc)) {
        more = walk_to_caller(&walk) && walk.return_slot != 0;
        slots[count] = walk.return_slot;
        count += more;
    }
    struct sync_memos *memos = count != 0 ? sync_memos(thread) : NULL;
    for (unsigned i = 0; memos != NULL && i < GPR_COUNT + MOST_STACK_WORDS; i++) {
        const uintptr_t place = thread->regs.gpr[RSP] + (i - GPR_COUNT) * sizeof place;
        add_candidate(memos, i < GPR_COUNT              ? thread->regs.gpr[i]
                             : place < slots[count - 1] ? PROGRAM_VALUE(*(const uint64_t *)place)
                                                        : 0);
    }
    /* Frames of the library that lead nowhere else, as in a pool of its own, are each hooked. */
    const size_t first = more && !is_in_sync_library(walk.pc) && count != 0 ? count - 1 : 0;
    while (count-- > first) {
        returns_hook(thread, slots[count], leave_libc);
    }
}
