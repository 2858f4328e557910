#include "runtime/gate/kernel_views.h"

#include "kernel/constants.h"
#include "runtime/base/lock.h"
#include "runtime/gate/in_place.h"
#include "runtime/gate/reach.h"
#include "runtime/gate/shapes.h"
#include "runtime/guard/program_memory.h"
#include "runtime/guard/stop.h"

#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <time.h>

/* A pointer may be named again after others, but not after many. */
#define RECENT_TARGETS 8U
/* Copying and comparing more would take longer than opening the pages. */
#define LARGEST_COPIED_BUFFER (8U * PAGE_BYTES)

/* The memory that one pointer leads to. */
struct target {
    uintptr_t place; /* of the pointer; 0 if that is not known */
    uintptr_t start;
    uintptr_t end;
    unsigned use;
    struct target *holder; /* the one that has the pointer, unless that is an argument */
    uint8_t *copy;         /* what the kernel gets instead; it is followed by a second, to compare with */
    bool is_holder;
};

struct plan {
    struct thread *thread;
    struct syscall_call call;
    uintptr_t place;
    bool lacks_memory;
};

static struct target *targets_of(const struct thread *thread)
{
    return (struct target *)thread->kernel_views.targets.bytes;
}

static size_t target_count(const struct thread *thread)
{
    return thread->kernel_views.targets.size / sizeof(struct target);
}

static size_t size_of(const struct target *target)
{
    return target->end - target->start;
}

static bool is_argument(const struct plan *plan, uintptr_t place)
{
    return place - (uintptr_t)plan->call.args < sizeof plan->call.args;
}

static bool holds(const struct target *target, uintptr_t place)
{
    return place >= target->start && place + sizeof(uint64_t) <= target->end;
}

static void add_target(struct plan *plan, uintptr_t place, uintptr_t start, size_t size, unsigned use)
{
    const uintptr_t end = range_end(start, size);
    const size_t count = target_count(plan->thread);
    loans_add(plan->thread, start, end);
    /* The arguments come first, and a batch of messages comes back to its argument all the time. */
    for (size_t i = 0; place != 0 && i < min_u64(count, RECENT_TARGETS); i++) {
        struct target *known = &targets_of(plan->thread)[is_argument(plan, place) ? i : count - 1 - i];
        if (known->place == place) {
            *known = (struct target){.place = place,
                                     .start = min_u64(known->start, start),
                                     .end = max_u64(known->end, end),
                                     .use = known->use | use};
            return;
        }
        /* The same vector may serve several messages, and is copied for each. */
        if (holds(known, place)) {
            break;
        }
    }
    struct target *target = buffer_extend(&plan->thread->kernel_views.targets, sizeof *target);
    plan->lacks_memory |= target == NULL;
    if (target != NULL) {
        *target = (struct target){.place = place, .start = start, .end = end, .use = use};
    }
}

/* NOLINTNEXTLINE(misc-no-recursion): reach_visit gives no SPAN_MAY_POINT. */
static void plan_span(void *context, uintptr_t start, size_t size, unsigned use)
{
    struct plan *plan = context;
    if (use == SPAN_POINTER) {
        plan->place = start;
        return;
    }
    add_target(plan, use < SPAN_MAY_READ ? plan->place : 0, start, size, use);
    if (unlikely(use == SPAN_MAY_POINT) && runtime_is_threaded() && guard_is_up()) {
        reach_visit(plan->thread, start, size, plan_span, plan);
    }
}

/* The registers still hold the arguments of the poll, futex wait or sleep that goes on, but which it is is not known.
 */
static enum call_knowledge plan_restart(struct plan *plan)
{
    const uint64_t *args = plan->call.args;
    add_target(plan, 0, args[0], (uint16_t)args[1] * sizeof(struct pollfd) + sizeof(uint32_t), SPAN_MAY_READ);
    add_target(plan, 0, args[1], sizeof(struct timespec), SPAN_MAY_READ);
    add_target(plan, 0, args[3], sizeof(struct timespec), SPAN_MAY_READ);
    return CALL_UNKNOWN;
}

/* Finds each pointer's holder, and makes room for the copies. False if the pointers cannot all be changed. */
static bool find_holders(const struct plan *plan)
{
    struct thread *thread = plan->thread;
    struct target *targets = targets_of(thread);
    size_t room = 0;
    for (struct target *target = targets; target != targets + target_count(thread); target++) {
        if (is_argument(plan, target->place)) {
            continue;
        }
        struct target *holder = target;
        while (holder != targets && !holds(holder - 1, target->place)) {
            holder--;
        }
        if (holder-- == targets) {
            return false;
        }
        room += holder->is_holder ? 0 : 2 * size_of(holder) + sizeof(uint64_t);
        holder->is_holder = true;
        target->holder = holder;
    }
    thread->kernel_views.copies.size = 0;
    const bool has_room = buffer_extend(&thread->kernel_views.copies, room) != NULL;
    thread->kernel_views.copies.size = 0;
    return has_room;
}

/* Whether the second argument is a buffer that the kernel only copies to or from, and only during the call. */
static bool has_plain_buffer(const struct syscall_call *call)
{
    return call->number == SYS_read || call->number == SYS_write || call->number == SYS_pread64 ||
           call->number == SYS_pwrite64 || call->number == SYS_recvfrom ||
           (call->number == SYS_sendto && (call->args[3] & MSG_ZEROCOPY) == 0);
}

/* A buffer across the edge of a page seldom has a view. With one thread, a copy is cheaper than opening the pages. It
 * keeps its place within a page, which O_DIRECT checks. */
static void copy_buffer(const struct plan *plan, struct target *target)
{
    const size_t size = size_of(target);
    struct view view;
    if (target->place != (uintptr_t)&plan->call.args[1] || !has_plain_buffer(&plan->call) ||
        size != plan->call.args[2] || size > LARGEST_COPIED_BUFFER || target->start % PAGE_BYTES + size <= PAGE_BYTES ||
        guard_find_view(target->start, size, &view) || !guard_allows_copy(target->start, size)) {
        return;
    }
    uint8_t *room = buffer_extend(&plan->thread->kernel_views.copies, PAGE_BYTES + 2 * size);
    uint8_t *copy = room != NULL ? room + (target->start - (uintptr_t)room) % PAGE_BYTES : NULL;
    target->copy = copy != NULL && program_read(copy, target->start, size) == size ? copy : NULL;
}

static bool needs_no_acquiring(const struct target *target)
{
    struct view view;
    return target->copy != NULL || guard_find_view(target->start, size_of(target), &view);
}

static void acquire_target(struct thread *thread, struct target *target)
{
    if (needs_no_acquiring(target)) {
        return;
    }
    /* A call may be given more room than there is memory, and the kernel stops where that ends. */
    if (runtime_is_threaded() && page_floor(target->start) + PAGE_BYTES < target->end) {
        target->end = target->start + guard_accessible_size(thread, target->start, size_of(target));
    }
    guard_acquire(thread, target->start, size_of(target));
}

static bool all_have_views(const struct thread *thread)
{
    bool all = true;
    for (size_t i = 0; all && i < target_count(thread); i++) {
        all = needs_no_acquiring(&targets_of(thread)[i]);
    }
    return all;
}

static bool copy_holder(struct thread *thread, struct target *holder)
{
    if (holder->copy != NULL) {
        return true;
    }
    holder->copy = buffer_extend(&thread->kernel_views.copies, (2 * size_of(holder) + 7) & ~(size_t)7);
    return program_read(holder->copy, holder->start, size_of(holder)) == size_of(holder);
}

/* Changes the pointers, the innermost first. False if a struct that holds one cannot be read. */
static bool redirect(const struct plan *plan, uint64_t args[6])
{
    struct thread *thread = plan->thread;
    for (size_t i = target_count(thread); i-- > 0;) {
        const struct target *target = &targets_of(thread)[i];
        struct view view;
        guard_find_view(target->start, size_of(target), &view);
        if (target->copy != NULL) {
            memcpy(target->copy + size_of(target), target->copy, size_of(target));
            view.distance = (intptr_t)((uintptr_t)target->copy - target->start);
        }
        if (view.distance == 0) {
            continue;
        }
        if (target->holder != NULL && !copy_holder(thread, target->holder)) {
            return false;
        }
        uint8_t *pointer = target->holder != NULL ? target->holder->copy + (target->place - target->holder->start)
                                                  : (uint8_t *)args + (target->place - (uintptr_t)plan->call.args);
        uint64_t value = 0;
        program_load(target->place, &value);
        value = view_address(view, value);
        memcpy(pointer, &value, sizeof value);
    }
    return true;
}

/* Returns with the leaf lock held, and every range accessible at its own address. */
static void open_in_place(struct thread *thread, bool opens_all)
{
    leaf_lock();
    guard_acquire_in_place(thread, 0, opens_all ? USER_ADDRESS_END : 0);
    for (size_t i = 0; i < target_count(thread); i++) {
        struct target *target = &targets_of(thread)[i];
        guard_acquire_in_place(thread, target->start, size_of(target));
        target->copy = NULL;
    }
}

/* Returns with the leaf lock held if it succeeds. */
static bool give_views(const struct plan *plan, uint64_t args[6])
{
    struct thread *thread = plan->thread;
    if (!find_holders(plan)) {
        return false;
    }
    for (size_t i = 0; !runtime_is_threaded() && i < target_count(thread); i++) {
        copy_buffer(plan, &targets_of(thread)[i]);
    }
    for (;;) {
        for (size_t i = 0; i < target_count(thread); i++) {
            acquire_target(thread, &targets_of(thread)[i]);
        }
        leaf_lock();
        if (all_have_views(thread)) {
            break;
        }
        leaf_unlock();
    }
    const bool is_redirected = redirect(plan, args);
    if (!is_redirected) {
        memcpy(args, plan->call.args, sizeof plan->call.args);
        leaf_unlock();
    }
    return is_redirected;
}

/* A call that is made under the runtime lock waits for no other thread. */
static bool needs_limit(const struct thread *thread)
{
    return stop_has_begun(thread) && !runtime_lock_is_held();
}

bool kernel_views_acquire(struct thread *thread, uint64_t number, uint64_t args[6])
{
    struct plan plan;
    plan.thread = thread;
    plan.lacks_memory = false;
    plan.call.number = number;
    memcpy(plan.call.args, args, sizeof plan.call.args);
    thread->kernel_views.targets.size = 0;
    loans_clear(thread);
    const enum call_knowledge knowledge = unlikely(number == SYS_restart_syscall)
                                              ? plan_restart(&plan)
                                              : shapes_visit_pointers(&plan.call, plan_span, &plan);

    /* With one thread, it costs nothing to be sure. */
    const bool is_guessed = knowledge == CALL_UNKNOWN && runtime_is_threaded() && guard_is_up();
    const bool needs_all =
        (knowledge != CALL_DESCRIBED && !is_guessed) || plan.lacks_memory || in_place_is_needed(&plan.call);
    thread->kernel_views.is_guessed = is_guessed;
    if (unlikely(needs_all)) {
        loans_add(thread, 0, USER_ADDRESS_END);
    }
    if (likely(!needs_limit(thread) && loans_begin_unguarded(thread))) {
        thread->kernel_views.targets.size = 0;
        return false;
    }
    if (needs_all || knowledge != CALL_DESCRIBED || !give_views(&plan, args)) {
        open_in_place(thread, needs_all);
    }
    if (unlikely(needs_limit(thread))) {
        /* The excuse takes the runtime lock. The pages stay open meanwhile, but other views may end. */
        leaf_unlock();
        in_place_limit_stop(thread, &plan.call, knowledge == CALL_DESCRIBED && !needs_all);
        memcpy(args, plan.call.args, sizeof plan.call.args);
        open_in_place(thread, needs_all);
    }
    loans_begin(thread);
    leaf_unlock();
    return memcmp(args, plan.call.args, sizeof plan.call.args) != 0;
}

/* What the kernel has changed in a copy is an output, since the pointers there are only read. */
static void write_back(const struct target *target)
{
    const size_t size = size_of(target);
    const uint8_t *before = target->copy + size;
    for (size_t at = 0; at < size; at++) {
        while (at + sizeof(uint64_t) < size &&
               __builtin_memcmp(target->copy + at, before + at, sizeof(uint64_t)) == 0) {
            at += sizeof(uint64_t);
        }
        size_t end = at;
        while (end < size && target->copy[end] != before[end]) {
            end++;
        }
        program_write(target->start + at, target->copy + at, end - at);
        at = end;
    }
}

static bool requeues(uint64_t number, const struct thread *thread)
{
    const int command = (int)thread->regs.gpr[RSI] & KERNEL_FUTEX_CMD_MASK;
    return number == SYS_futex_requeue ||
           (number == SYS_futex && (command == FUTEX_REQUEUE || command == FUTEX_CMP_REQUEUE));
}

void kernel_views_release(struct thread *thread, uint64_t number, int64_t result)
{
    if (unlikely(requeues(number, thread))) {
        loans_follow_requeue(thread);
    }
    loans_end(thread);
    for (size_t i = 0; i < target_count(thread); i++) {
        const struct target *target = &targets_of(thread)[i];
        if (target->copy != NULL && (target->use & SPAN_WRITE) != 0) {
            write_back(target);
        }
    }
    if (unlikely(result == -EFAULT && thread->kernel_views.is_guessed)) {
        report(NOTICE_BEHAVIOUR,
               "A system call that Ichnaea does not know failed with EFAULT, perhaps because it touched a watched page "
               "far from its arguments. That cannot happen on a machine with protection keys.");
    }
}
