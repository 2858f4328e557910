#include "runtime/watch/allocator_points.h"

#include "format/plan_allocator.h"
#include "runtime/base/lock.h"
#include "runtime/base/runtime.h"
#include "runtime/code/points.h"
#include "runtime/guard/program_memory.h"
#include "runtime/modules/symbols.h"
#include "runtime/watch/freed_blocks.h"
#include "runtime/watch/pool_blocks.h"
#include "runtime/watch/pools.h"

struct allocator_role {
    struct plan_allocator plan;
    enum pool_kind kind;
    const struct module *module;
    bool stores_result; /* through its first argument, as posix_memalign does */
    _Atomic bool has_told;
};

static bool allocates(const struct plan_allocator *plan)
{
    return plan->size[0].source != SOURCE_NONE;
}

/* Several roles may fall to one instruction, and the one that says most stays. */
static int precedence(const struct allocator_role *role)
{
    if (role->kind != POOL_OF_PROGRAM) {
        return 3;
    }
    return (role->plan.flags & ALLOCATOR_INLINED) != 0 ? 0 : (role->plan.flags & ALLOCATOR_UNNAMED) != 0 ? 1 : 2;
}

/* A function that is named as an allocator and as a deallocator resizes. */
static void merge(struct plan_allocator *plan, const struct plan_allocator *other)
{
    const struct allocator_value block = plan->block.source != SOURCE_NONE ? plan->block : other->block;
    if (!allocates(plan) && allocates(other)) {
        *plan = *other;
    }
    plan->block = block;
}

static bool set_role(uintptr_t address, const struct allocator_role *wanted)
{
    struct point *point = point_set(address);
    const struct allocator_role *known = point != NULL ? point->allocator : NULL;
    if (known != NULL && precedence(known) > precedence(wanted)) {
        return true;
    }
    struct allocator_role *role = point != NULL ? memory_take(sizeof *role) : NULL;
    if (role == NULL) {
        return false;
    }
    *role = *wanted;
    if (known != NULL && precedence(known) == precedence(wanted)) {
        merge(&role->plan, &known->plan);
    }
    point->site->is_target = true;
    point->allocator = role;
    return true;
}

static bool is_wrapped(uintptr_t address)
{
    for (unsigned function = 0; allocator.wrapping == WRAP_ALL && function < HEAP_FUNCTIONS; function++) {
        if ((uintptr_t)allocator.real[function] == address) {
            return true;
        }
    }
    return false;
}

static void lose_track(const char *name)
{
    report(GAP_NOT_ARMED, "Calls of %s were missed, since its code cannot be patched.", name);
    freed_blocks_give_up(thread_self());
}

void allocator_points_arm(const struct module *module, const struct plan_item *item)
{
    const struct plan_allocator *plan = plan_item_detail(item, DETAIL_ALLOCATOR);
    const uintptr_t address = module->bias + item->address;
    if (plan != NULL && !is_wrapped(address) &&
        !set_role(address, &(struct allocator_role){.plan = *plan, .module = module})) {
        lose_track(plan->name);
    }
}

static struct allocator_value argument(unsigned position)
{
    return (struct allocator_value){.source = SOURCE_ARGUMENT, .number = position - 1, .size = sizeof(uint64_t)};
}

static struct plan_allocator plan_of(enum heap_function function)
{
    switch (function) {
    case HEAP_CALLOC:
        return (struct plan_allocator){.size = {argument(1), argument(2)}};
    case HEAP_REALLOC:
    case HEAP_RALLOCX:
        return (struct plan_allocator){.block = argument(1), .size = {argument(2)}};
    case HEAP_MEMALIGN:
    case HEAP_ALIGNED_ALLOC:
        return (struct plan_allocator){.size = {argument(2)}};
    case HEAP_POSIX_MEMALIGN:
        return (struct plan_allocator){.size = {argument(3)}};
    default:
        return allocator_frees(function) ? (struct plan_allocator){.block = argument(1)}
                                         : (struct plan_allocator){.size = {argument(1)}};
    }
}

static void arm_malloc(enum heap_function function, uintptr_t address, enum pool_kind kind)
{
    if (address == 0 || function == HEAP_USABLE_SIZE || function == HEAP_SALLOCX || function == HEAP_XALLOCX) {
        return;
    }
    const struct allocator_role role = {.plan = plan_of(function),
                                        .kind = kind,
                                        .module = module_at(address),
                                        .stores_result = function == HEAP_POSIX_MEMALIGN};
    if (!set_role(address, &role)) {
        lose_track(allocator_symbols[function]);
    }
}

void allocator_points_arm_own_malloc(const struct module *program)
{
    for (unsigned function = 0; function < HEAP_FUNCTIONS; function++) {
        arm_malloc(function, symbol_in(program, allocator_symbols[function]), POOL_OWN_MALLOC);
    }
}

void allocator_points_arm_wrapped(void)
{
    for (unsigned function = 0; function < HEAP_FUNCTIONS; function++) {
        arm_malloc(function, (uintptr_t)allocator.real[function], POOL_LIBRARY_MALLOC);
    }
}

static uint64_t value_of(const struct thread *thread, const struct allocator_role *role,
                         const struct allocator_value *value, uint64_t otherwise)
{
    static const uint8_t registers[ALLOCATOR_REGISTER_WORDS] = {RDI, RSI, RDX, RCX, R8, R9};
    const uint64_t *gpr = thread->regs.gpr;
    uint64_t word = value->number;
    if (value->source == SOURCE_NONE) {
        return otherwise;
    }
    if (value->source == SOURCE_VARIABLE) {
        program_read(&word, role->module->bias + value->number, value->size);
    } else if (value->source == SOURCE_ARGUMENT && value->number < ALLOCATOR_REGISTER_WORDS) {
        word = gpr[registers[value->number]];
    } else if (value->source == SOURCE_ARGUMENT) {
        program_load(gpr[RSP] + (value->number - ALLOCATOR_REGISTER_WORDS + 1) * sizeof word, &word);
    }
    return value->size < sizeof word ? word & ((UINT64_C(1) << 8 * value->size) - 1) : word;
}

/* Within a call that is followed, an inlined copy is part of that allocator's work. */
static void enter_inlined(struct thread *thread, struct allocator_role *role)
{
    if (thread->heap.pool_depth != 0 || atomic_exchange(&role->has_told, true)) {
        return;
    }
    if (!allocates(&role->plan)) {
        report(NOTICE_BEHAVIOUR,
               "An inlined copy of %s ran, so some frees were missed. Those blocks stayed watched until their bytes "
               "were reused, and no later use after free was detected in place; build with -fno-inline.",
               role->plan.name);
    } else {
        report(GAP_NOT_ARMED, "An inlined copy of %s ran, and its blocks were missed; build with -fno-inline.",
               role->plan.name);
    }
    /* Either way, what that code does to freed blocks would be taken for uses after free. */
    runtime_lock();
    freed_blocks_give_up(thread);
    runtime_unlock();
}

/* A call from a wrapper, or from one of the library's functions to another, has been seen already. */
static bool has_passed_wrapper(const struct thread *thread, const struct allocator_role *role)
{
    uint64_t caller;
    return !program_load(thread->regs.gpr[RSP], &caller) || runtime_owns(caller) ||
           (caller >= role->module->start && caller < role->module->end);
}

void allocator_points_enter(struct thread *thread, const struct allocator_role *role)
{
    const struct plan_allocator *plan = &role->plan;
    if (runtime.trace == NULL || runtime.ended ||
        (role->kind == POOL_LIBRARY_MALLOC && has_passed_wrapper(thread, role))) {
        return;
    }
    if (unlikely((plan->flags & ALLOCATOR_INLINED) != 0)) {
        enter_inlined(thread, (struct allocator_role *)role);
        return;
    }
    struct pool_call call = {
        .allocator = role,
        .kind = role->kind,
        .slot = thread->regs.gpr[RSP],
        .allocates = allocates(plan),
        .is_unnamed = (plan->flags & ALLOCATOR_UNNAMED) != 0,
        .resets = (plan->flags & ALLOCATOR_RESETS) != 0,
        .old_block = value_of(thread, role, &plan->block, 0),
        .pool = (plan->flags & ALLOCATOR_ALL_POOLS) != 0 ? POOL_ALL : POOL_UNKNOWN,
        .result_pointer = role->stores_result ? thread->regs.gpr[RDI] : 0,
    };
    if (plan->pool.source != SOURCE_NONE) {
        call.pool = pool_key(value_of(thread, role, &plan->pool, 0));
    }
    if (__builtin_mul_overflow(value_of(thread, role, &plan->size[0], 0), value_of(thread, role, &plan->size[1], 1),
                               &call.size)) {
        call.size = SIZE_MAX;
    }
    if (call.allocates || call.resets || call.old_block != 0) {
        pools_await(thread, thread->regs.rip, &call);
    }
}
