/* What one thread has open, at its end and in its signal contexts. */
#include "runtime/arch/xstate.h"
#include "runtime/guard/guard.h"
#include "runtime/guard/views.h"

#define CANARY_OFFSET 0x28U /* in the thread control block */

void guard_before_exit(struct thread *thread)
{
    /* A key stays open, for what the kernel has yet to write. */
    if (guard_key_bits == 0) {
        guard_close(thread);
    }
}

void guard_after_thread(struct thread *gone)
{
    guard_abandon_views(gone);
    mprotect_close(gone);
}

void guard_signal_arrived(struct kernel_context *context)
{
    if (guard_key_bits != 0) {
        xstate_keep_key_rights(context->vector_state);
    }
}

void guard_force_open(struct thread *thread, uintptr_t address, struct kernel_context *context)
{
    ASSERT(guard_is_open());
    /* With a key, guard_enter_view leaves the guard closed to all but its view. Zydis has a stack protector, whose
     * canary may share a page with a watched thread-local. */
    ASSERT(guard_key_bits != 0 || thread->thunk_rsp != 0 || safe_memory_has(context->rip) ||
           address == cpu_fs_base() + CANARY_OFFSET);
    thread->guard.is_open = true;
    if (guard_key_bits != 0) {
        thread->guard.has_faulted = true;
        pkey_open_in(context);
    } else {
        mprotect_open_range(thread, address, 1);
    }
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
