#include "runtime/sync/locks.h"

#include "runtime/base/runtime.h"
#include "runtime/guard/program_memory.h"
#include "runtime/log/sync_records.h"
#include "runtime/sync/libraries.h"

#include <linux/futex.h>

/* The first words of a pthread_mutex_t. The low bits of its kind are the same in both libraries. */
enum {
    GLIBC_LOCK = 0,
    GLIBC_DEPTH = 1,
    GLIBC_OWNER = 2,
    GLIBC_USERS = 3,
    GLIBC_KIND = 4,
    MUSL_KIND = 0,
    MUSL_LOCK = 1,
    MUSL_INNER_TURNS = 5,
    MUTEX_WORDS = 6
};
enum { KIND_TYPE = 3, KIND_RECURSIVE = 1, KIND_ERROR_CHECKING = 2 };
enum { GLIBC_ROBUST_OR_INHERITING = 16 | 32, GLIBC_KIND_BITS = 1023, MUSL_ROBUST_OR_INHERITING = 4 | 8 };

struct mutex_state {
    bool is_nested; /* its owner has taken it more than once */
    bool checks_owner;
    uint32_t owner;
};

static struct mutex_state read_mutex(uintptr_t address)
{
    uint32_t words[MUTEX_WORDS] = {0};
    program_read(words, address, sizeof words);
    const bool is_musl = libc_is_musl();
    const uint32_t kind = words[is_musl ? MUSL_KIND : GLIBC_KIND];
    const uint32_t type = kind & KIND_TYPE;
    return (struct mutex_state){
        .is_nested = type == KIND_RECURSIVE && (is_musl ? words[MUSL_INNER_TURNS] > 0 : words[GLIBC_DEPTH] > 1),
        .checks_owner = type == KIND_RECURSIVE || type == KIND_ERROR_CHECKING ||
                        (kind & (is_musl ? MUSL_ROBUST_OR_INHERITING : GLIBC_ROBUST_OR_INHERITING)) != 0,
        .owner = words[is_musl ? MUSL_LOCK : GLIBC_OWNER] & FUTEX_TID_MASK};
}

bool mutex_is_owned(const struct thread *thread, uintptr_t address)
{
    uint32_t words[MUTEX_WORDS];
    return !libc_is_musl() && address % sizeof(uint64_t) == 0 &&
           program_read(words, address, sizeof words) == sizeof words && words[GLIBC_OWNER] == thread->tid &&
           words[GLIBC_USERS] != 0 && words[GLIBC_KIND] <= GLIBC_KIND_BITS &&
           (words[GLIBC_LOCK] == 1 || words[GLIBC_LOCK] == 2 || (words[GLIBC_LOCK] & FUTEX_TID_MASK) == thread->tid);
}

static struct held_lock *find(const struct thread *thread, uintptr_t address)
{
    struct held_lock *locks = held_locks(thread);
    for (size_t i = held_lock_count(thread); i-- > 0;) {
        if (locks[i].address == address) {
            return &locks[i];
        }
    }
    return NULL;
}

uint32_t lock_depth(const struct thread *thread, uintptr_t address)
{
    const struct held_lock *held = find(thread, address);
    return held != NULL ? held->depth : 0;
}

static void forget(struct thread *thread, struct held_lock *held)
{
    thread->log.locks.size -= sizeof *held;
    for (const struct held_lock *end = held_locks(thread) + held_lock_count(thread); held < end; held++) {
        held[0] = held[1];
    }
}

ALWAYS_INLINE struct object_place log_change(struct thread *thread, struct sync_operand operand, uint32_t stack)
{
    if (unlikely(!runtime_is_recording())) {
        log_restate_locks(thread);
        return (struct object_place){0};
    }
    return likely((operand.key & SYNC_KEY_HASHED) == 0) ? order_log_private(thread, operand, stack)
                                                        : order_log(thread, operand, operand.operation, stack);
}

/* Otherwise another thread has unlocked it meanwhile, or it has been given a fresh value. */
static bool is_taken_again(const struct held_lock *held, enum sync_primitive primitive, enum sync_operation operation)
{
    return primitive == PRIMITIVE_STREAM || primitive == PRIMITIVE_OPENMP ||
           (operation == SYNC_READ_LOCK && held->operation == operation) ||
           (primitive == PRIMITIVE_MUTEX && read_mutex(held->address).is_nested);
}

void lock_was_taken(struct thread *thread, enum sync_primitive primitive, uintptr_t address,
                    enum sync_operation operation, uint32_t stack)
{
    struct held_lock *held = find(thread, address);
    if (unlikely(held != NULL) && is_taken_again(held, primitive, operation)) {
        held->depth++;
        return;
    }
    const uint64_t key = key_of_memory(thread, address);
    const struct object_place place = log_change(
        thread, (struct sync_operand){.key = key, .address = address, .primitive = primitive, .operation = operation},
        stack);
    if (unlikely(held != NULL || held_lock_count(thread) == SYNC_MOST_HELD)) {
        forget(thread, held != NULL ? held : held_locks(thread));
    }
    held = buffer_append(&thread->log.locks, sizeof *held);
    if (likely(held != NULL)) {
        *held = (struct held_lock){
            .key = key, .address = address, .depth = 1, .primitive = primitive, .operation = operation, .place = place};
    }
}

static __attribute__((noinline)) void leave_unknown(struct thread *thread, enum sync_primitive primitive,
                                                    uintptr_t address, uint32_t stack)
{
    const struct mutex_state mutex = primitive == PRIMITIVE_MUTEX ? read_mutex(address) : (struct mutex_state){0};
    if (!mutex.checks_owner || mutex.owner == thread->tid) {
        struct sync_operand operand = operand_at(thread, primitive, address);
        /* A spin lock is most likely being initialised. */
        order_log(thread, operand, primitive == PRIMITIVE_SPIN_LOCK ? SYNC_RELEASE : SYNC_UNLOCK, stack);
    }
}

bool lock_is_leaving(struct thread *thread, enum sync_primitive primitive, uintptr_t address, uint32_t stack)
{
    struct held_lock *held = find(thread, address);
    if (unlikely(held == NULL)) {
        leave_unknown(thread, primitive, address, stack);
    } else if (unlikely(--held->depth != 0)) {
        return false;
    } else {
        const struct sync_operand operand = {.key = held->key,
                                             .address = address,
                                             .primitive = primitive,
                                             .operation =
                                                 held->operation == SYNC_LOCK ? SYNC_UNLOCK : SYNC_READ_UNLOCK};
        forget(thread, held);
        log_change(thread, operand, stack);
    }
    return true;
}

void lock_is_reset(struct thread *thread, uintptr_t address)
{
    struct held_lock *held = find(thread, address);
    if (held != NULL) {
        forget(thread, held);
        log_restate_locks(thread);
    }
}

void locks_after_fork(struct thread *thread)
{
    for (size_t i = held_lock_count(thread); i-- > 0;) {
        struct held_lock *held = &held_locks(thread)[i];
        if ((held->key & SYNC_KEY_HASHED) != 0) {
            forget(thread, held);
        } else {
            held->key = sync_private_key(runtime.space, held->address);
        }
    }
    log_restate_locks(thread);
}
