#include "runtime/guard/views.h"

#include "runtime/arch/xstate.h"
#include "runtime/guard/program_memory.h"

struct view guard_acquire(struct thread *thread, uintptr_t start, size_t size, unsigned use)
{
    ASSERT(thread->guard.in_use[MIRROR_USE_VIEW] == 0);
    const struct view view = {mirror_enter(thread, MIRROR_USE_VIEW, start, size)};
    if (view.distance == 0 && use != 0) {
        guard_acquire_in_place(thread, start, size);
    }
    return view;
}

void guard_close_in_saved_state(uintptr_t area, uint64_t components, bool compacted)
{
    if (guard_key_bits == 0 || (components >> XSTATE_KEY_RIGHTS & 1U) == 0) {
        return;
    }
    const uint32_t rights = cpu_key_rights() | guard_key_closed;
    program_write(area + xstate_offset(components, compacted, XSTATE_KEY_RIGHTS), &rights, sizeof rights);
    uint64_t present = 0;
    program_load(area + XSTATE_HEADER, &present);
    present |= UINT64_C(1) << XSTATE_KEY_RIGHTS;
    program_write(area + XSTATE_HEADER, &present, sizeof present);
}
