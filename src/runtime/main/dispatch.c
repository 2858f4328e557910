#include "runtime/main/dispatch.h"

#include "runtime/arch/syscall_call.h"
#include "runtime/base/lock.h"
#include "runtime/calls/calls.h"
#include "runtime/calls/escapes.h"
#include "runtime/calls/probes.h"
#include "runtime/calls/returns.h"
#include "runtime/guard/views.h"
#include "runtime/sync/functions.h"
#include "runtime/watch/allocator_points.h"
#include "runtime/watch/frames.h"
#include "runtime/watch/locals.h"

void dispatch_end(struct thread *thread)
{
    if (unlikely(atomic_load_explicit(&thread->lifetimes.has_strays, memory_order_relaxed))) {
        frames_adopt_strays(thread);
    }
    guard_leave(thread);
    ASSERT(!runtime_lock_is_held() && inner_locks_are_free());
    thread->recovery_pc = 0;
}

struct site *dispatch(struct thread *thread)
{
    struct site *site = site_by_index(thread->site);
    thread->regs.rip = site_address(site);
    thread->recovery_pc =
        unlikely(thread->site == SITE_INDEX_SYSCALL) ? thread->resume - SYSCALL_SIZE : site_address(site);
    if (unlikely(returns_are_awaited(thread)) && site->point == NULL) {
        thread->returns.is_check_due = site->action != NULL && returns_check_can_wait(thread);
        if (!thread->returns.is_check_due) {
            returns_settle(thread);
            thread->returns.is_check_due = thread->returns.landing_at != 0;
        }
    }
    if (unlikely(site->action == NULL)) {
        return site;
    }
    site->action(thread, site);
    dispatch_end(thread);
    return NULL;
}

void dispatch_point(struct thread *thread, struct site *entry_site)
{
    struct point *point = entry_site->point;
    thread->resume = thread->spill;
    guard_enter(thread);
    if (!returns_are_idle(thread)) {
        (point->follows_call ? returns_arrive : returns_check)(thread);
    }
    if (point->locals != NULL) {
        locals_at_point(thread, point);
    }
    if (point->call != NULL) {
        call_enter(thread, point);
    }
    if (point->sync != 0) {
        sync_function_enter(thread, point);
    }
    const struct allocator_role *role = point->allocator;
    if (role != NULL) {
        allocator_points_enter(thread, role);
    }
    if (unlikely(point->escape != ESCAPE_NONE)) {
        escape_begin(thread, point->escape);
    }
    if (point->probes != NULL) {
        probes_fire(thread, point);
    }
    /* Skip the probe's nop. If the thread resumed at it, a signal could make the probe fire twice. */
    if (point->probes != NULL && point->site->instruction.bytes[0] == OPCODE_NOP) {
        site_continue(thread, point->site);
    }
    guard_close(thread);
}
