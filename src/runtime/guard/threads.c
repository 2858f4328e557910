/* What one thread has open, at its end and in its signal contexts. */
#include "runtime/arch/xstate.h"
#include "runtime/base/lock.h"
#include "runtime/guard/guard.h"
#include "runtime/guard/loans.h"
#include "runtime/guard/mirror.h"
#include "runtime/guard/moves.h"
#include "runtime/guard/stop.h"
#include "runtime/guard/views.h"

void guard_before_exit(struct thread *thread)
{
    /* A key stays open, for what the kernel has yet to write. */
    if (guard_key_bits == 0) {
        guard_close(thread);
    }
}

void guard_after_thread(struct thread *gone)
{
    loans_end(gone);
    mprotect_close(gone);
}

void guard_before_fork(void)
{
    /* Each mirrored page would make every fork dearer. */
    guard_void_offers();
    mirror_before_fork();
}

void guard_after_fork(struct thread *thread, bool in_child)
{
    for (struct thread *other = thread_list(); in_child && other != NULL; other = other->next) {
        other->guard.stop.interval_end = NULL;
        if (other != thread) {
            guard_after_thread(other);
        }
    }
    if (in_child) {
        stop_after_fork();
    }
    mirror_after_fork(in_child);
}

void guard_abandon_views(struct thread *thread)
{
    loans_end(thread);
    if (stop_has_begun(thread)) {
        stop_end(thread);
    }
}

void guard_signal_arrived(struct kernel_context *context)
{
    if (guard_key_bits != 0) {
        xstate_keep_key_rights(context->vector_state);
    }
}

/* A fault at a second address stands if the page refuses the access, or the thunk has faulted there before with no move
 * since. */
static enum guard_verdict judge_second_address(struct thread *thread, siginfo_t *info, struct kernel_context *context)
{
    const uintptr_t address = (uintptr_t)info->si_addr;
    leaf_lock();
    const struct page *page = page_find(moves_other_address(address));
    const bool is_moved = page != NULL && (page->flags & PAGE_MOVED) != 0;
    const bool is_refused = info->si_signo == SIGBUS || (is_moved && !page_allows(page, fault_was_write(context)));
    const bool stands = is_refused || (thread->guard.missed == address && thread->guard.missed_at_moves == moves_begun);
    thread->guard.missed = stands ? 0 : address;
    thread->guard.missed_at_moves = moves_begun;
    leaf_unlock();
    if (!stands) {
        return FAULT_IS_STALE;
    }
    context->fault_address = moves_other_address(address);
    info->si_addr = (void *)context->fault_address;
    return is_refused || is_moved ? FAULT_IS_REAL : FAULT_IS_OURS;
}

/* Whether a thunk's fault on a guarded page may come from a view that was out of date. Otherwise it touches more than
 * was known, as enter does. */
static bool may_be_stale(struct thread *thread, uintptr_t address)
{
    enum { MOST_MISSES = 8 };
    thread->guard.misses = thread->guard.missed == address ? thread->guard.misses + 1 : 0;
    thread->guard.missed = address;
    return runtime_is_threaded() && thread->guard.opened_pages.size == 0 &&
           thread->guard.misses % MOST_MISSES != MOST_MISSES - 1;
}

enum guard_verdict guard_judge_fault(struct thread *thread, siginfo_t *info, struct kernel_context *context)
{
    const uintptr_t address = (uintptr_t)info->si_addr;
    if (guard_faulted_in_view(info)) {
        return judge_second_address(thread, info, context);
    }
    if (!guard_owns_fault(info, context)) {
        return FAULT_IS_REAL;
    }
    ASSERT(guard_is_open());
    thread->guard.has_faulted = true;
    if (guard_key_bits != 0) {
        thread->guard.is_open = true;
        pkey_open_in(context);
        return FAULT_IS_MENDED;
    }
    ASSERT(thread->thunk_rsp != 0 || safe_recovery(context->rip) != 0);
    /* program_memory.c finds out by itself whether to try again. */
    if (safe_recovery(context->rip) != 0) {
        return FAULT_IS_REAL;
    }
    if (thread->thunk_rsp != 0 && may_be_stale(thread, address)) {
        return FAULT_IS_STALE;
    }
    thread->guard.is_open = true;
    mprotect_open_range(thread, address, 1);
    return FAULT_IS_MENDED;
}

void guard_check_context(const struct kernel_context *context)
{
    if (guard_key_bits != 0) {
        pkey_check_closed(xstate_key_rights(context->vector_state));
    }
}

void guard_before_core_dump(const struct thread *thread, struct kernel_context *context)
{
    if (guard_key_bits != 0) {
        pkey_open_in(context);
    } else if (!thread->process->shares_parents_memory) {
        guard_lift(0, USER_ADDRESS_END);
    }
}

void guard_before_debugger(void)
{
    leaf_lock();
    moves_bring_back(0, USER_ADDRESS_END);
}

void guard_after_debugger(void)
{
    leaf_unlock();
}
