#include "runtime/sync/functions.h"

#include "runtime/base/lock.h"
#include "runtime/base/runtime.h"
#include "runtime/calls/returns.h"
#include "runtime/guard/program_memory.h"
#include "runtime/sync/libraries.h"
#include "runtime/sync/locks.h"
#include "runtime/sync/memos.h"
#include "runtime/sync/openmp.h"
#include "runtime/sync/words.h"

struct function {
    uint8_t role;      /* enum role */
    uint8_t primitive; /* enum sync_primitive */
};

/* By point.sync. */
static const struct function functions[] = {
    [ONCE_ROUTINE] = {ROLE_ROUTINE, PRIMITIVE_ONCE},
    [TEAM_BODY] = {ROLE_BODY, PRIMITIVE_OPENMP},
    [TASK_BODY] = {ROLE_TASK, PRIMITIVE_OPENMP},
#define SYNC_FUNCTION(name, role, primitive) {ROLE_##role, PRIMITIVE_##primitive},
#include "format/sync_functions.def"
#undef SYNC_FUNCTION
};

/* What activation.data holds. A wait's operand is its mutex. */
enum { CALL_OPERAND, CALL_FUNCTION, CALL_STACK, CALL_OTHER };

/* Both libraries leave this in a pthread_once_t. */
#define ONCE_DONE 2U

struct sync_libraries sync_libraries;

static _Atomic uint32_t routines_run;

static bool set_point(uintptr_t address, uint8_t function)
{
    struct point *point = point_set(address);
    if (point != NULL && point->sync == NO_FUNCTION) {
        point->site->is_target = true;
        point->sync = function;
    }
    return point != NULL;
}

void sync_function_follow(uintptr_t address, uint8_t function)
{
    const struct site *site = address != 0 ? site_find(address) : NULL;
    const struct point *point = site != NULL ? site->point : NULL;
    if (point != NULL && point->sync != NO_FUNCTION) {
        return;
    }
    runtime_lock();
    const bool is_set = set_point(address, function);
    runtime_unlock();
    if (!is_set) {
        report(NOTICE_UNSEEN_LOCKS, "--locks cannot follow a routine of pthread_once or of OpenMP in writable code.");
    }
}

void sync_function_arm(const struct module *module, const struct plan_item *item)
{
    const uintptr_t address = module->bias + item->address;
    const struct function *function = &functions[FIRST_ROW + item->id];
    if (function->primitive == PRIMITIVE_OPENMP) {
        openmp_note_function(module, function->role, address);
    }
    if (function->role == ROLE_SYSCALL) {
        sync_libraries.syscall_function = (struct range){address, address + item->size};
    } else if (!set_point(address, (uint8_t)(FIRST_ROW + item->id))) {
        report(NOTICE_UNSEEN_LOCKS, "In %s, --locks cannot see some lock functions, since their code is writable.",
               module->path);
    }
}

static void log_at(struct thread *thread, enum sync_primitive primitive, uintptr_t address,
                   enum sync_operation operation, uint32_t stack)
{
    if (runtime_is_recording()) {
        struct sync_operand operand = operand_at(thread, primitive, address);
        order_log(thread, operand, operation, stack);
    }
}

static void end_locking(struct thread *thread, const struct function *function, uintptr_t lock, int result,
                        uint32_t stack)
{
    const bool has_dead_owner = result == EOWNERDEAD && function->primitive == PRIMITIVE_MUTEX;
    if ((result == 0) != (function->role == ROLE_TEST_LOCK) || has_dead_owner || function->role == ROLE_SURE_LOCK) {
        lock_was_taken(thread, function->primitive, lock, function->role == ROLE_READ_LOCK ? SYNC_READ_LOCK : SYNC_LOCK,
                       stack);
    }
    if (unlikely(has_dead_owner)) {
        order_log_bare(thread, SYNC_CATCH_UP, stack);
    }
}

/* A wait that times out or is cancelled has its mutex again too. In musl, that was seen as a call. */
static void end_wait(struct thread *thread, const struct activation *call, int result, uint32_t stack)
{
    if (result == 0) {
        log_at(thread, PRIMITIVE_CONDITION, call->data[CALL_OTHER], SYNC_ACQUIRE, stack);
    }
    const bool was_seen = lock_depth(thread, call->data[CALL_OPERAND]) != 0 || (result == ECANCELED && libc_is_musl());
    if (!was_seen && result != EPERM && result != ENOTRECOVERABLE) {
        end_locking(thread, &(struct function){ROLE_LOCK, PRIMITIVE_MUTEX}, call->data[CALL_OPERAND],
                    result == EOWNERDEAD ? result : 0, stack);
    }
}

static void end_call(struct thread *thread, const struct activation *call, enum ending ending)
{
    const struct function *function = &functions[call->data[CALL_FUNCTION]];
    const uintptr_t operand = call->data[CALL_OPERAND];
    const uint32_t stack = (uint32_t)call->data[CALL_STACK];
    const int result = ending == ENDING_RETURNED ? (int)thread->regs.gpr[RAX] : ECANCELED;
    if (likely(function->role == ROLE_LOCK && result == 0)) {
        lock_was_taken(thread, function->primitive, operand, SYNC_LOCK, stack);
    } else if (function->role == ROLE_WAIT) {
        end_wait(thread, call, result, stack);
    } else if (function->role == ROLE_ROUTINE) {
        routines_run++;
        log_at(thread, PRIMITIVE_ONCE, operand, SYNC_RELEASE, stack);
    } else if (unlikely(ending != ENDING_RETURNED || function->role == ROLE_UNLOCK)) {
        return;
    } else if (function->role <= ROLE_READ_LOCK) {
        end_locking(thread, function, operand, result, stack);
    } else if (function->role == ROLE_BARRIER) {
        log_at(thread, PRIMITIVE_BARRIER, operand, SYNC_DEPART, stack);
    } else if (function->role == ROLE_JOIN && result == 0) {
        order_log(thread,
                  (struct sync_operand){.key = sync_private_key(runtime.space, operand), .primitive = PRIMITIVE_THREAD},
                  SYNC_JOIN, stack);
    } else if (function->role == ROLE_BEGIN_STATIC) {
        log_at(thread, PRIMITIVE_GUARD, operand, SYNC_ACQUIRE, stack);
        if (sync_memos(thread) != NULL) {
            thread->sync.memos->static_began = thread->log.last_time;
        }
    } else if (result == 0) {
        log_at(thread, function->primitive, operand, SYNC_ACQUIRE, stack);
    }
}

/* The innermost call that is awaited here. Those of --call and of locals may lie above it. */
static const struct activation *outer_call(const struct thread *thread)
{
    enum { MOST_SKIPPED = 4 };
    const struct buffer *activations = &thread->returns.activations;
    const size_t count = activations->size / sizeof(struct activation);
    for (size_t i = count; i-- > 0 && count - i <= MOST_SKIPPED;) {
        const struct activation *call = (const struct activation *)activations->bytes + i;
        if (call->ended == end_call) {
            return call;
        }
    }
    return NULL;
}

static enum role role_of(const struct activation *call)
{
    return functions[call->data[CALL_FUNCTION]].role;
}

static inline void await_return(struct thread *thread, uint8_t function, uintptr_t operand, uintptr_t other,
                                uint32_t stack)
{
    struct activation *call = returns_hook(thread, thread->regs.gpr[RSP], end_call);
    if (unlikely(call == NULL)) {
        report(NOTICE_UNSEEN_LOCKS, "--locks cannot see the locks that generated or writable code takes.");
        return;
    }
    call->data[CALL_OPERAND] = operand;
    call->data[CALL_FUNCTION] = function;
    call->data[CALL_STACK] = stack;
    call->data[CALL_OTHER] = other;
}

/* Libraries call pthread_once all the time, so a thread acquires each control only once. */
static bool is_acquired(struct thread *thread, uintptr_t control)
{
    struct sync_memos *memos = sync_memos(thread);
    if (memos == NULL) {
        return false;
    }
    const size_t slot = hash_mix(0, control) % COUNT_OF(memos->onces);
    const uint32_t run = routines_run;
    const bool is_known = memos->onces[slot].control == control && memos->onces[slot].routines_run == run;
    memos->onces[slot].control = control;
    memos->onces[slot].routines_run = run;
    return is_known;
}

static void begin_once(struct thread *thread, const struct point *point, uintptr_t control)
{
    if (PROGRAM_VALUE(*(const uint32_t *)control) == ONCE_DONE) {
        if (!is_acquired(thread, control)) {
            log_at(thread, PRIMITIVE_ONCE, control, SYNC_ACQUIRE, order_stack(thread, site_address(point->site)));
        }
        return;
    }
    const uintptr_t routine = thread->regs.gpr[RSI];
    sync_function_follow(routine, ONCE_ROUTINE);
    await_return(thread, point->sync, control, routine, order_stack(thread, site_address(point->site)));
}

/* Later callers only load the guard. That is worth watching if the initialiser did anything that is recorded. */
static void end_static(struct thread *thread, uintptr_t guard, uint32_t stack)
{
    if (thread->sync.memos == NULL || thread->sync.memos->static_began != thread->log.last_time) {
        words_watch(thread, PRIMITIVE_GUARD, guard, stack);
    }
    log_at(thread, PRIMITIVE_GUARD, guard, SYNC_RELEASE, stack);
}

/* After a signal the point runs again. That looks just like the next unlock of a lock that is held several times over,
 * so an inner unlock is awaited, which tells them apart. */
static inline void begin_unlock(struct thread *thread, const struct point *point, uintptr_t lock, bool is_in_wait)
{
    const bool is_repeated =
        unlikely(thread->sync.interrupted_at == thread->regs.gpr[RSP]) && thread->sync.unlocked == lock;
    thread->sync.interrupted_at = 0;
    thread->sync.unlocked = lock;
    if (is_repeated || (is_in_wait && lock_depth(thread, lock) == 0)) {
        return;
    }
    const uint32_t stack = order_stack(thread, site_address(point->site));
    if (unlikely(!lock_is_leaving(thread, functions[point->sync].primitive, lock, stack))) {
        thread->sync.unlocked = 0;
        await_return(thread, point->sync, lock, 0, stack);
    }
}

static void begin_other(struct thread *thread, const struct point *point, uintptr_t operand, uint32_t stack)
{
    const struct function *function = &functions[point->sync];
    switch (function->role) {
    case ROLE_RELEASE:
        log_at(thread, function->primitive, operand, SYNC_RELEASE, stack);
        return;
    case ROLE_RESET:
        lock_is_reset(thread, operand);
        log_at(thread, function->primitive, operand, SYNC_RESET, stack);
        return;
    case ROLE_END_STATIC:
        end_static(thread, operand, stack);
        return;
    case ROLE_WAIT:
        if (lock_depth(thread, operand) <= 1) {
            lock_is_leaving(thread, PRIMITIVE_MUTEX, operand, stack);
        }
        break;
    case ROLE_BARRIER:
        log_at(thread, PRIMITIVE_BARRIER, operand, SYNC_ARRIVE, stack);
        break;
    default:
        thread->sync.unlocked = 0;
    }
    await_return(thread, point->sync, operand, thread->regs.gpr[RDI], stack);
}

static __attribute__((noinline)) void enter_any(struct thread *thread, const struct point *point)
{
    const enum role role = functions[point->sync].role;
    const uintptr_t operand = thread->regs.gpr[role == ROLE_WAIT ? RSI : RDI];
    const struct activation *outer = unlikely(returns_are_awaited(thread)) ? outer_call(thread) : NULL;
    const bool is_inner = outer != NULL && outer->data[CALL_OPERAND] == operand;
    const bool is_in_wait = is_inner && role_of(outer) == ROLE_WAIT && role != ROLE_WAIT;
    if (role == ROLE_UNLOCK && !(is_inner && role_of(outer) == ROLE_UNLOCK)) {
        begin_unlock(thread, point, operand, is_in_wait);
    } else if (unlikely(role >= ROLE_PARALLEL)) {
        openmp_enter(thread, role, site_address(point->site));
    } else if (role == ROLE_ROUTINE) {
        if (outer != NULL && role_of(outer) == ROLE_ONCE && outer->data[CALL_OTHER] == site_address(point->site)) {
            const struct activation once = *outer;
            /* An earlier routine may have been cancelled, or have thrown. */
            log_at(thread, PRIMITIVE_ONCE, once.data[CALL_OPERAND], SYNC_ACQUIRE, (uint32_t)once.data[CALL_STACK]);
            await_return(thread, ONCE_ROUTINE, once.data[CALL_OPERAND], 0, (uint32_t)once.data[CALL_STACK]);
        }
    } else if (is_inner && !is_in_wait && role != ROLE_RELEASE && role_of(outer) != ROLE_ROUTINE) {
        /* One of these functions has passed its work on to another, or its point runs again after a signal. */
        return;
    } else if (role == ROLE_ONCE) {
        begin_once(thread, point, operand);
    } else {
        begin_other(thread, point, operand, order_stack(thread, site_address(point->site)));
    }
}

/* Nearly every call is a lock or an unlock that is made by no other such function. */
void sync_function_enter(struct thread *thread, const struct point *point)
{
    const enum role role = functions[point->sync].role;
    const uintptr_t lock = thread->regs.gpr[RDI];
    if (unlikely(role > ROLE_UNLOCK || returns_are_awaited(thread))) {
        enter_any(thread, point);
    } else if (role == ROLE_UNLOCK) {
        begin_unlock(thread, point, lock, false);
    } else {
        thread->sync.unlocked = 0;
        await_return(thread, point->sync, lock, 0, order_stack(thread, site_address(point->site)));
    }
}

void sync_function_interrupted(struct thread *thread, uintptr_t rip, uintptr_t rsp)
{
    const struct site *site = runtime_has(OPTION_LOCKS) ? site_find(rip) : NULL;
    const struct point *point = site != NULL ? site->point : NULL;
    if (point != NULL && point->sync != NO_FUNCTION && functions[point->sync].role == ROLE_UNLOCK) {
        thread->sync.interrupted_at = rsp;
    }
}
