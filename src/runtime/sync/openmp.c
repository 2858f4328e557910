#include "runtime/sync/openmp.h"

#include "runtime/calls/returns.h"
#include "runtime/sync/libraries.h"
#include "runtime/sync/locks.h"

/* A team is known by its body and that function's argument. All zeros stands for one that began unseen. */
struct team {
    uintptr_t body;
    uintptr_t argument;
};

/* A team has a key for each of these. */
enum use { USE_START, USE_END, USE_BARRIER, USE_OTHER };

/* What activation.data holds. */
enum { CALL_ROLE, CALL_STACK, CALL_BODY, CALL_ARGUMENT };

/* These locks have no address that the program knows, so each goes by that of the function that takes it. */
static uintptr_t critical_lock;
static uintptr_t atomic_lock;

/* Which tasks depend on which is not followed, so they all share one key. It is used once there has been a task. */
static uintptr_t task_function;
static _Atomic bool has_tasks;

void openmp_note_function(const struct module *module, enum role role, uintptr_t address)
{
    sync_libraries.openmp = module;
    critical_lock = role == ROLE_BEGIN_CRITICAL ? address : critical_lock;
    atomic_lock = role == ROLE_BEGIN_ATOMIC ? address : atomic_lock;
    task_function = role == ROLE_SPAWN ? address : task_function;
}

static void log_in_team(struct thread *thread, struct team team, enum use use, enum sync_operation operation,
                        uint32_t stack)
{
    const uint64_t key = key_hashed(PRIMITIVE_OPENMP, sync_private_key(runtime.space, team.body), team.argument + use);
    order_log(thread,
              (struct sync_operand){.key = key,
                                    .address = team.body,
                                    .primitive = use == USE_BARRIER ? PRIMITIVE_BARRIER : PRIMITIVE_OPENMP},
              operation, stack);
}

static void log_for_tasks(struct thread *thread, enum sync_operation operation, uint32_t stack)
{
    if (has_tasks) {
        order_log(thread, operand_at(thread, PRIMITIVE_OPENMP, task_function), operation, stack);
    }
}

static void end_call(struct thread *thread, const struct activation *call, enum ending ending)
{
    const enum role role = (enum role)call->data[CALL_ROLE];
    const uint32_t stack = (uint32_t)call->data[CALL_STACK];
    const struct team team = {call->data[CALL_BODY], call->data[CALL_ARGUMENT]};
    if (ending != ENDING_RETURNED) {
        return;
    }
    switch (role) {
    case ROLE_PARALLEL:
    case ROLE_TEAM_BARRIER:
        log_in_team(thread, team, role == ROLE_PARALLEL ? USE_END : USE_BARRIER,
                    role == ROLE_PARALLEL ? SYNC_ACQUIRE : SYNC_DEPART, stack);
        log_for_tasks(thread, SYNC_ACQUIRE, stack);
        break;
    case ROLE_BODY:
        log_in_team(thread, team, USE_END, SYNC_RELEASE, stack);
        break;
    case ROLE_TEAM_ACQUIRE:
        log_in_team(thread, team, USE_OTHER, SYNC_ACQUIRE, stack);
        break;
    case ROLE_BEGIN_CRITICAL:
    case ROLE_BEGIN_ATOMIC:
        lock_was_taken(thread, PRIMITIVE_OPENMP, role == ROLE_BEGIN_ATOMIC ? atomic_lock : critical_lock, SYNC_LOCK,
                       stack);
        break;
    default:
        log_for_tasks(thread, role == ROLE_TASK ? SYNC_RELEASE : SYNC_ACQUIRE, stack);
    }
}

static struct team present_team(const struct thread *thread)
{
    const struct activation *calls = (const struct activation *)thread->returns.activations.bytes;
    for (size_t i = thread->returns.activations.size / sizeof *calls; i-- > 0;) {
        if (calls[i].ended == end_call && calls[i].data[CALL_ROLE] == ROLE_BODY) {
            return (struct team){calls[i].data[CALL_BODY], calls[i].data[CALL_ARGUMENT]};
        }
    }
    return (struct team){0};
}

/* Logs what comes before the call. False if nothing comes after it. */
static bool begin_call(struct thread *thread, enum role role, struct team team, uint32_t stack)
{
    switch (role) {
    case ROLE_PARALLEL:
        sync_function_follow(team.body, TEAM_BODY);
        log_in_team(thread, team, USE_START, SYNC_RELEASE, stack);
        return true;
    case ROLE_BODY:
        log_in_team(thread, team, USE_START, SYNC_ACQUIRE, stack);
        return true;
    case ROLE_SPAWN:
    case ROLE_SPAWN_AND_WAIT:
        sync_function_follow(thread->regs.gpr[RDI], TASK_BODY);
        has_tasks = true;
        log_for_tasks(thread, SYNC_RELEASE, stack);
        return role == ROLE_SPAWN_AND_WAIT;
    case ROLE_TASK:
        log_for_tasks(thread, SYNC_ACQUIRE, stack);
        return true;
    case ROLE_TEAM_BARRIER:
        log_in_team(thread, team, USE_BARRIER, SYNC_ARRIVE, stack);
        return true;
    case ROLE_TEAM_RELEASE:
        log_in_team(thread, team, USE_OTHER, SYNC_RELEASE, stack);
        return false;
    case ROLE_END_CRITICAL:
    case ROLE_END_ATOMIC:
        lock_is_leaving(thread, PRIMITIVE_OPENMP, role == ROLE_END_ATOMIC ? atomic_lock : critical_lock, stack);
        return false;
    default:
        return true;
    }
}

void openmp_enter(struct thread *thread, enum role role, uintptr_t function)
{
    const uint64_t *gpr = thread->regs.gpr;
    /* After a signal the point runs again. */
    if (returns_find_by_data(thread, gpr[RSP], end_call, role) != NULL) {
        return;
    }
    const struct team team = role == ROLE_PARALLEL ? (struct team){gpr[RDI], gpr[RSI]}
                             : role == ROLE_BODY   ? (struct team){function, gpr[RDI]}
                                                   : present_team(thread);
    const uint32_t stack = order_stack(thread, function);
    struct activation *call = begin_call(thread, role, team, stack) ? returns_hook(thread, gpr[RSP], end_call) : NULL;
    if (call != NULL) {
        call->data[CALL_ROLE] = role;
        call->data[CALL_STACK] = stack;
        call->data[CALL_BODY] = team.body;
        call->data[CALL_ARGUMENT] = team.argument;
    }
}
