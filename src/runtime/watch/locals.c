#include "runtime/watch/locals.h"

#include "format/plan_local.h"
#include "runtime/base/lock.h"
#include "runtime/base/runtime.h"
#include "runtime/calls/escapes.h"
#include "runtime/calls/returns.h"
#include "runtime/objects/classes.h"
#include "runtime/objects/handle.h"
#include "runtime/objects/registry.h"
#include "runtime/unwind/stacks.h"
#include "runtime/unwind/walk.h"
#include "runtime/watch/allocator.h"
#include "runtime/watch/pointers.h"
#include "runtime/watch/stack_pages.h"

#define SEARCH_DEPTH (1U << 20)
#define RED_ZONE 128U

/* An argument that lies this near above its function's frame is taken to be on the stack. */
#define CALLERS_REACH 65536U

/* One variable of one copy of a function. */
struct local {
    const struct plan_item *item;
    const struct plan_local *plan;
    const struct class_meta *class;
    const struct module *module;
    uintptr_t bias;
    struct local *next;
};

struct local_hook {
    const struct local *local;
    const struct local_point *planned;
    struct local_hook *next;
};

/* What activation.data holds. */
enum { LOCAL_VARIABLE, LOCAL_ADDRESS, LOCAL_OBJECT, LOCAL_OBJECT_ID };

static struct local *armed;

static void set_point(const struct local *local, const struct local_point *planned)
{
    struct point *point = point_set(local->bias + planned->address);
    struct local_hook *hook = point != NULL ? memory_take(sizeof *hook) : NULL;
    if (hook == NULL) {
        report(GAP_NOT_ARMED,
               "'%s' was not followed through the code at 0x%lx in %s, which is writable or cannot be moved.",
               local->class->strings, planned->address, local->module->path);
        return;
    }
    *hook = (struct local_hook){local, planned, point->locals};
    point->site->is_target = true;
    point->locals = hook;
}

void locals_arm(const struct module *module, const struct plan_item *item)
{
    const struct plan_local *plan = plan_item_detail(item, DETAIL_LOCAL);
    if (plan == NULL) {
        escapes_set_point(module->bias + item->address, ESCAPE_LAND);
        return;
    }
    const struct class_meta *class = meta_by_id(META_CLASS, item->id);
    struct local *local = class != NULL ? memory_take(sizeof *local) : NULL;
    if (local == NULL) {
        report(GAP_NOT_ARMED, "A local in %s was never watched: the process has run out of memory.", module->path);
        return;
    }
    *local = (struct local){item, plan, class, module, module->bias, armed};
    armed = local;
    allocator_follow_frees(thread_self());
    for (uint32_t i = 0; i < local->plan->count && local->plan->points[i].action != LOCAL_IN_RANGE; i++) {
        set_point(local, &local->plan->points[i]);
    }
    if ((local->plan->flags & LOCAL_IS_PARTIAL) != 0) {
        report(NOTICE_BEHAVIOUR,
               "'%s' is in memory for only part of its life, and changes made in registers were not seen; make it "
               "volatile, or build with -O0.",
               class->strings);
    }
    if ((local->plan->flags & LOCAL_SHARES_SLOT) != 0) {
        report(NOTICE_BEHAVIOUR,
               "'%s' shares its stack slot with another variable. Where the optimiser has merged their code, an access "
               "can be missed or attributed to the wrong variable; build with -O0, or gcc's -fstack-reuse=none.",
               class->strings);
    }
}

static bool evaluate(const struct local_expression *expression, uint64_t base, uint64_t *value)
{
    *value = base + (uint64_t)expression->offset;
    const bool is_known = expression->loads == 0 || program_load(*value, value);
    *value += (uint64_t)expression->addend;
    return is_known;
}

static bool locate(const struct local *local, const struct local_expression *location, const uint64_t *registers,
                   uintptr_t cfa, uint64_t *value)
{
    if (location->base < GPR_COUNT) {
        return evaluate(location, registers[location->base], value);
    }
    return location->base != LOCAL_BASE_NONE &&
           evaluate(location, location->base == LOCAL_BASE_CFA ? cfa : local->bias, value);
}

static const struct local_point *range_at(const struct local *local, uintptr_t pc)
{
    for (uint32_t i = 0; i < local->plan->count; i++) {
        const struct local_point *range = &local->plan->points[i];
        if (range->action == LOCAL_IN_RANGE && pc - local->bias - range->address < range->size) {
            return range;
        }
    }
    return NULL;
}

static uintptr_t instruction_of(const struct walk *walk)
{
    return walk->is_exact ? walk->pc : walk->pc - 1;
}

/* A return address that has changed was either smashed, which is what the user is looking for, or replaced by that of
 * a later call. Only a walk that goes cleanly over the place shows the latter. */
static bool is_still_running(const struct thread *thread, const struct activation *activation)
{
    struct walk walk;
    bool more = walk_start(&walk, &thread->regs, thread->regs.rip, NULL);
    for (unsigned depth = 0; more && depth < SEARCH_DEPTH; depth++) {
        const uintptr_t pc = instruction_of(&walk);
        const bool is_below =
            walk.values[RSP] <= activation->slot && !walk.info->is_guess && !walk.info->rule.is_signal_frame;
        more = walk_to_caller(&walk);
        if (is_below && more && walk.values[RSP] > activation->slot) {
            return range_at((const struct local *)activation->data[LOCAL_VARIABLE], pc) != NULL;
        }
    }
    return true;
}

static void local_ended(struct thread *thread, const struct activation *activation, enum ending ending)
{
    const uint32_t stack = ending == ENDING_RETURNED ? stack_capture(thread, thread->regs.rip)->id : 0;
    struct handle object = {(uint32_t)activation->data[LOCAL_OBJECT], (uint32_t)activation->data[LOCAL_OBJECT_ID]};
    runtime_lock();
    handle_drop(thread, &object, stack);
    runtime_unlock();
}

static int64_t watch(struct thread *thread, const struct local *local, uintptr_t address, bool has_value)
{
    const struct plan_item *item = local->item;
    if (item->count == 0) {
        const struct object wanted = {.address = address, .size = (uint32_t)item->size, .class = local->class};
        plan_item_note_armed(item);
        return registry_watch_or_report(thread, &wanted, stack_capture(thread, thread->regs.rip)->id);
    }
    return has_value ? pointers_follow(thread, address, item, local->class, thread->regs.rip)
                     : pointers_await(thread, address, item, local->class);
}

static void begin(struct thread *thread, const struct local *local, uintptr_t slot, uintptr_t address, bool has_value)
{
    escapes_start();
    struct activation *activation = returns_note(thread, slot, local_ended);
    if (activation == NULL) {
        report(GAP_NOT_ARMED, "'%s' was missed in some calls, since millions of calls were in progress at once.",
               local->class->strings);
        return;
    }
    activation->is_still_running = is_still_running;
    runtime_lock();
    const bool is_on_stack = address >= thread->regs.gpr[RSP] - RED_ZONE && address < slot + CALLERS_REACH;
    const size_t size = local->item->count == 0 ? local->item->size : sizeof address;
    const bool exists = !is_on_stack || stack_pages_keep(thread, address, size);
    const struct handle object = handle_of(exists ? watch(thread, local, address, has_value) : 0);
    runtime_unlock();
    activation->data[LOCAL_VARIABLE] = (uintptr_t)local;
    activation->data[LOCAL_ADDRESS] = address;
    activation->data[LOCAL_OBJECT] = object.index;
    activation->data[LOCAL_OBJECT_ID] = object.id;
}

/* A coroutine may have been started by another thread, whose activation this one cannot end. */
static void end_in_frame(struct thread *thread, const struct local *local, uintptr_t cfa)
{
    const uintptr_t lowest = thread->regs.gpr[RSP] - RED_ZONE;
    runtime_lock();
    FOR_EACH_OBJECT (index, lowest, cfa > lowest ? cfa - lowest : 0) {
        if (object_at(index)->class == local->class && local->item->count == 0) {
            registry_unwatch(thread, index, stack_capture(thread, thread->regs.rip)->id, 0);
        }
    }
    runtime_unlock();
}

static void enter_or_leave(struct thread *thread, const struct local *local, uintptr_t cfa, uintptr_t address)
{
    const uintptr_t slot = cfa - sizeof(uintptr_t);
    struct activation *current = returns_find_by_data(thread, slot, local_ended, (uintptr_t)local);
    if (current != NULL && current->data[LOCAL_ADDRESS] == address) {
        return;
    }
    if (current != NULL) {
        returns_end(thread, current, ENDING_RETURNED);
    } else if (address == 0 && runtime_is_threaded()) {
        end_in_frame(thread, local, cfa);
    }
    if (address != 0) {
        begin(thread, local, slot, address, (local->plan->flags & LOCAL_IS_INITIALISED) != 0);
    }
}

static void run_hook(struct thread *thread, const struct local *local, const struct local_point *planned)
{
    const uint64_t *registers = thread->regs.gpr;
    uint64_t cfa = 0;
    uint64_t value = 0;
    if (!evaluate(&planned->cfa, registers[planned->cfa.base], &cfa)) {
        return;
    }
    if (!locate(local, &planned->location, registers, cfa, &value) || value < PAGE_BYTES) {
        value = 0;
    }
    if (planned->action == LOCAL_UNKNOWN) {
        report(GAP_NOT_ARMED,
               "'%s' was missed in some calls, because the optimiser had removed the argument there; build with -O0 or "
               "-Og.",
               local->class->strings);
    } else if (planned->action == LOCAL_HAND_ON) {
        /* At the point that this sets, the activation is found to be gone. */
        if (!program_load(cfa - sizeof value, &value) || !point_set_after_call(value)) {
            enter_or_leave(thread, local, cfa, 0);
        }
    } else if (planned->action != LOCAL_FOLLOW) {
        enter_or_leave(thread, local, cfa, value);
    } else if (value != 0) {
        runtime_lock();
        pointers_follow_value(thread, value, local->item, local->class, thread->regs.rip);
        runtime_unlock();
    }
}

void locals_at_point(struct thread *thread, const struct point *point)
{
    for (const struct local_hook *hook = point->locals; hook != NULL && !runtime.ended; hook = hook->next) {
        run_hook(thread, hook->local, hook->planned);
    }
}

struct running_local {
    const struct local *local;
    uintptr_t slot;
    uintptr_t address;
};

/* Moves the walk on to the caller, and lists the variables of the frame that it leaves. */
static bool list_frame(struct walk *walk, struct buffer *found)
{
    const uintptr_t pc = instruction_of(walk);
    uint64_t registers[GPR_COUNT];
    uint32_t known = 0;
    for (unsigned reg = 0; reg < GPR_COUNT; reg++) {
        known |= walk_register(walk, reg, &registers[reg]) ? 1U << reg : 0;
    }
    if (!walk_to_caller(walk)) {
        return false;
    }
    const uintptr_t cfa = walk->values[RSP];
    for (const struct local *local = armed; local != NULL; local = local->next) {
        const struct local_point *range = range_at(local, pc);
        uint64_t address = 0;
        const bool is_located = range != NULL &&
                                (range->location.base >= GPR_COUNT || (known >> range->location.base & 1) != 0) &&
                                locate(local, &range->location, registers, cfa, &address);
        struct running_local *running = is_located ? buffer_extend(found, sizeof *running) : NULL;
        if (running != NULL) {
            *running = (struct running_local){local, cfa - sizeof(uintptr_t), address};
        } else if (range != NULL) {
            report(GAP_NOT_ARMED, "'%s' could not be found in a call that was already running.", local->class->strings);
        }
    }
    return true;
}

void locals_find_running(struct thread *thread)
{
    struct buffer found = {0};
    struct walk walk;
    bool more = armed != NULL && walk_start(&walk, &thread->regs, thread->regs.rip, NULL);
    for (unsigned depth = 0; more && depth < SEARCH_DEPTH; depth++) {
        more = list_frame(&walk, &found);
    }
    for (size_t i = found.size / sizeof(struct running_local); i-- > 0;) {
        const struct running_local *running = (const struct running_local *)found.bytes + i;
        begin(thread, running->local, running->slot, running->address, true);
    }
    buffer_release(&found);
}

/* Their objects are left for end_in_frame, or for the end of their stack. */
void locals_leave_coroutines(const struct thread *thread)
{
    const struct buffer *activations = &thread->returns.activations;
    for (size_t i = 0; i < activations->size / sizeof(struct activation); i++) {
        struct activation *activation = (struct activation *)activations->bytes + i;
        const bool is_on_own_stack = activation->slot >= thread->regs.gpr[RSP] && activation->slot < cpu_fs_base();
        uint64_t word = 0;
        if (activation->ended == local_ended && !is_on_own_stack && program_load(activation->slot, &word) &&
            word == activation->return_address) {
            activation->data[LOCAL_OBJECT] = activation->data[LOCAL_OBJECT_ID] = 0;
        }
    }
}

void locals_end_all(struct thread *thread, struct thread *owner)
{
    returns_drop(thread, owner, local_ended);
    stack_pages_release(owner);
}

void locals_stop(void)
{
    armed = NULL;
}
