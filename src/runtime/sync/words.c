#include "runtime/sync/words.h"

#include "runtime/base/lock.h"
#include "runtime/base/runtime.h"
#include "runtime/guard/program_memory.h"
#include "runtime/log/sync_records.h"
#include "runtime/objects/handle.h"
#include "runtime/objects/index.h"
#include "runtime/objects/registry.h"
#include "runtime/sync/memos.h"

#include <string.h>

/* A futex word that is used this often with no call to the kernel has most likely become something else. */
#define MOST_USES (1U << 22)

/* `version` and `uses` belong to the word's line lock, and the rest to the runtime lock. */
struct word {
    struct handle watch;
    uintptr_t address;
    uint64_t shared_key; /* or 0 */
    uint64_t asked_at;
    uint32_t version; /* changes with each release */
    uint32_t uses;
    enum sync_primitive primitive;
};

LARGE_STATIC static struct word words[MOST_WORDS];

static struct sync_operand operand_of(const struct word *word)
{
    return (struct sync_operand){.key = word->shared_key != 0 ? word->shared_key
                                                              : sync_private_key(runtime.space, word->address),
                                 .address = word->address,
                                 .primitive = word->primitive};
}

static void note_word(void *found, uint32_t index)
{
    const struct object *object = object_at(index);
    if (object->observer == OBSERVER_SYNC_WORD) {
        *(struct word **)found = &words[object->cookie];
    }
}

static bool renew(struct thread *thread, uintptr_t address)
{
    struct word *word = NULL;
    lines_lock_range(thread, address, 1);
    index_visit(address, 1, note_word, &word);
    if (word != NULL) {
        word->uses = 0;
        word->asked_at = cpu_ticks();
    }
    lines_unlock(thread);
    return word != NULL;
}

static void give_up(struct thread *thread, struct word *word, enum sync_operation why)
{
    if (handle_is_live(word->watch)) {
        struct sync_operand operand = operand_of(word);
        order_log(thread, operand, why, 0);
        handle_drop(thread, &word->watch, 0);
    }
}

/* A guard is asked for only once, so it goes only when there are many of them. */
static struct word *least_wanted(void)
{
    size_t guards = 0;
    struct word *oldest[2] = {NULL, NULL};
    for (struct word *word = words; word != words + MOST_WORDS; word++) {
        if (!handle_is_live(word->watch)) {
            return word;
        }
        const bool is_guard = word->primitive == PRIMITIVE_GUARD;
        guards += is_guard;
        if (oldest[is_guard] == NULL || word->asked_at < oldest[is_guard]->asked_at) {
            oldest[is_guard] = word;
        }
    }
    return oldest[guards > MOST_WORDS / 2];
}

static void add(struct thread *thread, struct sync_operand *operand, uint32_t stack)
{
    struct word *word = least_wanted();
    give_up(thread, word, SYNC_LOST);
    *word = (struct word){.address = operand->address,
                          .shared_key = (operand->key & SYNC_KEY_HASHED) != 0 ? operand->key : 0,
                          .asked_at = cpu_ticks(),
                          .version = word->version + 1,
                          .primitive = operand->primitive};
    struct object wanted = hidden_watch_at(word->address, OBSERVER_SYNC_WORD, (uint32_t)(word - words));
    wanted.size = sizeof(uint32_t);
    word->watch = handle_of(registry_watch(thread, &wanted, 0));
    if (word->watch.index != 0 && word->primitive == PRIMITIVE_FUTEX) {
        order_log(thread, *operand, SYNC_FOUND, stack);
    }
}

void words_watch(struct thread *thread, enum sync_primitive primitive, uintptr_t address, uint32_t stack)
{
    const bool may_have_objects = registry_count() != 0 || runtime_has(OPTION_WATCHES);
    if (!may_have_objects || !runtime_is_recording() || address % sizeof(uint32_t) != 0 || renew(thread, address) ||
        !program_can_write(address, sizeof(uint32_t))) {
        return;
    }
    struct sync_operand operand = operand_at(thread, primitive, address);
    runtime_lock();
    if (!renew(thread, address)) {
        add(thread, &operand, stack);
    }
    runtime_unlock();
}

/* An atomic update that changes nothing has failed to take a lock. */
static enum sync_operation operation_of(const struct access *access)
{
    if ((access->flags & ACCESS_WRITE) == 0) {
        return SYNC_ACQUIRE;
    }
    if ((access->flags & ACCESS_READ) == 0) {
        return SYNC_RELEASE;
    }
    uint8_t now[sizeof(uint32_t)];
    const bool is_same = access->kept == access->size &&
                         program_read(now, access->start, access->size) == access->size &&
                         memcmp(now, access->old, access->size) == 0;
    return is_same ? SYNC_ACQUIRE : SYNC_EXCHANGE;
}

/* Whether the thread has all that was released there, as when it spins. Other processes leave no version. */
static bool has_acquired(struct thread *thread, struct word *word, enum sync_operation operation)
{
    word->version += operation != SYNC_ACQUIRE;
    struct sync_memos *memos = sync_memos(thread);
    if (memos == NULL || word->shared_key != 0 || operation == SYNC_RELEASE) {
        return false;
    }
    uint32_t *acquired = &memos->word_versions[word - words];
    const bool is_known = *acquired == word->version;
    *acquired = word->version;
    return is_known;
}

/* A `pop` or a `ret` has just taken it, so the frame that it was made in has ended. */
static bool has_left_stack(const struct thread *thread, const struct word *word)
{
    return thread->regs.gpr[RSP] - word->address - 1 < sizeof(uintptr_t);
}

bool words_accessed(struct thread *thread, const struct access *access)
{
    struct word *word = &words[access->object->cookie];
    if (access->via != ACCESS_VIA_CPU || !runtime_is_recording()) {
        return false;
    }
    if (has_left_stack(thread, word)) {
        return true;
    }
    const enum sync_operation operation = operation_of(access);
    if (!has_acquired(thread, word, operation)) {
        struct sync_operand operand = operand_of(word);
        operand.operation = (uint8_t)operation;
        const struct object_place place = order_find_object(word->address);
        operand.object = place.id;
        operand.offset = place.offset;
        log_sync(thread, &operand, access->stack->id, lines_now(thread));
    }
    return word->primitive == PRIMITIVE_FUTEX && ++word->uses == MOST_USES;
}

void words_touched(struct thread *thread, uint32_t object, unsigned use)
{
    (void)use;
    struct word *word = &words[object_at(object)->cookie];
    give_up(thread, word, has_left_stack(thread, word) ? SYNC_RESET : SYNC_LOST);
}

void words_release(struct thread *thread, uintptr_t address, uint32_t stack)
{
    struct sync_operand operand = operand_at(thread, PRIMITIVE_FUTEX, address);
    order_log(thread, operand, SYNC_RELEASE, stack);
    struct word *word = NULL;
    lines_lock_range(thread, address, 1);
    index_visit(address, 1, note_word, &word);
    if (word != NULL) {
        word->version++;
    }
    lines_unlock(thread);
}
