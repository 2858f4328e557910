#include "runtime/calls/returns.h"

#include "runtime/calls/escapes.h"
#include "runtime/code/points.h"
#include "runtime/guard/program_memory.h"
#include "runtime/guard/views.h"

/* Only a chain of tail calls gets this long. */
#define MOST_ACTIVATIONS ((size_t)4 << 20)

/* A slot below rsp may be on another coroutine's stack, but not if it is this near. */
#define SURELY_SAME_STACK 1024U

static size_t count_of(const struct thread *thread)
{
    return thread->returns.activations.size / sizeof(struct activation);
}

static struct activation *activation_at(const struct thread *thread, size_t index)
{
    return (struct activation *)thread->returns.activations.bytes + index;
}

static void set_lowest_slot(const struct thread *thread, size_t index)
{
    struct activation *activation = activation_at(thread, index);
    activation->lowest_slot = min_u64(activation->slot, index != 0 ? activation[-1].lowest_slot : UINTPTR_MAX);
}

static struct activation take_out(struct thread *thread, size_t index)
{
    const struct activation activation = *activation_at(thread, index);
    thread->returns.activations.size -= sizeof activation;
    for (; index < count_of(thread); index++) {
        *activation_at(thread, index) = *activation_at(thread, index + 1);
        set_lowest_slot(thread, index);
    }
    return activation;
}

static void end_at(struct thread *thread, size_t index, enum ending ending)
{
    const struct activation activation = take_out(thread, index);
    activation.ended(thread, &activation, ending);
}

/* Steps `*index` back to the next activation whose slot is in the range. */
static bool previous_in(const struct thread *thread, size_t *index, uintptr_t start, uintptr_t end)
{
    for (*index = min_u64(*index, count_of(thread)); *index != 0;) {
        const struct activation *activation = activation_at(thread, --*index);
        if (activation->lowest_slot >= end) {
            break;
        }
        if (activation->slot >= start && activation->slot < end) {
            return true;
        }
    }
    return false;
}

static bool is_overwritten(const struct thread *thread, struct activation *activation)
{
    uint64_t word;
    if (!program_load_stacked(activation->slot, &word)) {
        return true;
    }
    if (unlikely(word != activation->return_address) && activation->is_still_running != NULL &&
        activation->is_still_running(thread, activation)) {
        activation->return_address = word;
    }
    return word != activation->return_address;
}

static bool is_gone(const struct thread *thread, struct activation *activation)
{
    /* Just after its return, and within vfork, rsp is one word above the slot. */
    const uintptr_t rsp = thread->regs.gpr[RSP];
    const uintptr_t thrown_from = thread->returns.thrown_from;
    if (activation->is_still_running != NULL) {
        return rsp - activation->slot - 1 < SURELY_SAME_STACK || is_overwritten(thread, activation);
    }
    if (activation->slot + sizeof(uintptr_t) < rsp &&
        (rsp - activation->slot < SURELY_SAME_STACK || (thrown_from != 0 && activation->slot >= thrown_from))) {
        return true;
    }
    return is_overwritten(thread, activation);
}

static inline struct activation *add(struct thread *thread, uintptr_t slot, uintptr_t return_address,
                                     ending_handler *ended)
{
    const size_t index = count_of(thread);
    struct activation *activation =
        index < MOST_ACTIVATIONS ? buffer_append(&thread->returns.activations, sizeof *activation) : NULL;
    if (activation != NULL) {
        activation->slot = slot;
        activation->return_address = return_address;
        activation->ended = ended;
        activation->is_still_running = NULL;
        activation->is_being_skipped = thread->returns.jumping_to != 0; /* called by longjmp itself */
        set_lowest_slot(thread, index);
    }
    return activation;
}

struct activation *returns_note(struct thread *thread, uintptr_t slot, ending_handler *ended)
{
    uint64_t return_address;
    return program_load(slot, &return_address) ? add(thread, slot, return_address, ended) : NULL;
}

struct activation *returns_hook(struct thread *thread, uintptr_t slot, ending_handler *ended)
{
    uint64_t return_address;
    if (!program_load_stacked(slot, &return_address) || !point_set_after_call(return_address)) {
        return NULL;
    }
    escapes_start();
    return add(thread, slot, return_address, ended);
}

struct activation *returns_find(struct thread *thread, uintptr_t slot, ending_handler *ended)
{
    for (size_t index = SIZE_MAX; previous_in(thread, &index, slot, slot + 1);) {
        struct activation *activation = activation_at(thread, index);
        if (is_overwritten(thread, activation)) {
            end_at(thread, index, ENDING_SKIPPED);
        } else if (activation->ended == ended) {
            return activation;
        }
    }
    return NULL;
}

struct activation *returns_find_by_data(struct thread *thread, uintptr_t slot, ending_handler *ended, uint64_t first)
{
    for (size_t index = SIZE_MAX; previous_in(thread, &index, slot, slot + 1);) {
        struct activation *activation = activation_at(thread, index);
        if (activation->ended == ended && activation->data[0] == first) {
            return activation;
        }
    }
    return NULL;
}

void returns_end(struct thread *thread, const struct activation *activation, enum ending ending)
{
    end_at(thread, (size_t)(activation - activation_at(thread, 0)), ending);
}

void returns_drop(struct thread *thread, struct thread *owner, ending_handler *ended)
{
    for (size_t index = count_of(owner); index-- > 0;) {
        if (activation_at(owner, index)->ended == ended) {
            const struct activation activation = take_out(owner, index);
            ended(thread, &activation, ENDING_SKIPPED);
        }
    }
}

/* The usual case: the newest activation has returned, and no escape is under way. */
static inline void end_newest_if_returned(struct thread *thread, uintptr_t slot)
{
    struct returns_state *state = &thread->returns;
    if (!returns_are_awaited(thread) || (state->thrown_from | state->jumping_to | state->landing_at) != 0) {
        return;
    }
    const struct activation *newest = (struct activation *)(state->activations.bytes + state->activations.size) - 1;
    uint64_t word;
    if (newest->slot == slot && newest->return_address == thread->regs.rip && newest->is_still_running == NULL &&
        program_load_stacked(slot, &word) && word == newest->return_address) {
        const struct activation activation = *newest;
        state->activations.size -= sizeof activation;
        activation.ended(thread, &activation, ENDING_RETURNED);
    }
}

void returns_arrive(struct thread *thread)
{
    const uintptr_t slot = thread->regs.gpr[RSP] - sizeof(uintptr_t);
    end_newest_if_returned(thread, slot);
    if (returns_are_idle(thread)) {
        return;
    }
    returns_check(thread);
    for (size_t index = SIZE_MAX; previous_in(thread, &index, slot, slot + 1);) {
        struct activation *activation = activation_at(thread, index);
        const bool returned = activation->return_address == thread->regs.rip && !is_overwritten(thread, activation);
        for (size_t newer = count_of(thread); --newer > index;) {
            if (newer < count_of(thread) && is_gone(thread, activation_at(thread, newer))) {
                end_at(thread, newer, ENDING_SKIPPED);
            }
        }
        if (returned || is_overwritten(thread, activation_at(thread, index))) {
            end_at(thread, index, returned ? ENDING_RETURNED : ENDING_SKIPPED);
        }
    }
}

void returns_skip(struct thread *thread, uintptr_t start, uintptr_t end)
{
    for (size_t index = SIZE_MAX; previous_in(thread, &index, start, end);) {
        end_at(thread, index, ENDING_SKIPPED);
    }
}

void returns_mark_skipped(struct thread *thread, uintptr_t start, uintptr_t end)
{
    for (size_t index = SIZE_MAX; previous_in(thread, &index, start, end);) {
        activation_at(thread, index)->is_being_skipped = true;
    }
}

void returns_check(struct thread *thread)
{
    if (unlikely(thread->returns.jumping_to == thread->regs.gpr[RSP])) {
        thread->returns.jumping_to = 0;
        for (size_t index = SIZE_MAX; previous_in(thread, &index, 0, UINTPTR_MAX);) {
            if (activation_at(thread, index)->is_being_skipped) {
                end_at(thread, index, ENDING_SKIPPED);
            }
        }
    }
    if (unlikely(thread->returns.landing_at != 0) && thread->returns.landing_at == thread->regs.rip) {
        thread->returns.landing_at = 0;
        returns_skip(thread, thread->returns.landing_from, thread->regs.gpr[RSP]);
    }
    while (returns_are_awaited(thread) && is_gone(thread, activation_at(thread, count_of(thread) - 1))) {
        end_at(thread, count_of(thread) - 1, ENDING_SKIPPED);
    }
}

void returns_settle(struct thread *thread)
{
    thread->returns.is_check_due = false;
    guard_enter(thread);
    returns_check(thread);
    guard_close(thread);
}
