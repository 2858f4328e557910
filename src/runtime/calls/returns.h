/*
 * Learning when an activation of a function ends.
 *
 * The stack is never written: a point goes on the instruction that the function returns to, as for a debugger's
 * `finish`. So unwinders, garbage collectors and functions that look at their caller see what they do natively.
 * An activation that is skipped is noticed at the longjmp or the catch (escapes.h), or else when the thread next
 * enters the runtime and its return address is gone.
 */
#ifndef ICHNAEA_RUNTIME_CALLS_RETURNS_H
#define ICHNAEA_RUNTIME_CALLS_RETURNS_H

#include "runtime/base/thread.h"
#include "runtime/signal/actions.h"

enum ending {
    ENDING_RETURNED, /* just now: thread->regs are the caller's, and may be changed */
    ENDING_SKIPPED,  /* by longjmp, an exception or the thread's end, now or some time ago */
};

struct activation;

/* Runs once, on the thread that set the hook, with the guard open and no lock held. Inner activations come first. */
typedef void ending_handler(struct thread *thread, const struct activation *activation, enum ending ending);

struct activation {
    uintptr_t slot; /* where its return address is */
    uintptr_t return_address;
    uintptr_t lowest_slot; /* of this and all older ones, which ends a search */
    ending_handler *ended;
    /* NULL, unless the activation is to outlast a smashed return address. Its owner must then end it before it returns.
     */
    bool (*is_still_running)(const struct thread *thread, const struct activation *activation);
    bool is_being_skipped; /* a longjmp is about to skip it */
    uint64_t data[4];      /* the handler's own */
};

/* All but returns_settle have the guard open, and hold no line lock. */

/* Hooks the activation whose return address is at `slot` (see walk.return_slot). The caller fills in `data` at once,
 * as the result moves with the next call. NULL if it returns into code that cannot be patched, or memory is short. */
struct activation *returns_hook(struct thread *thread, uintptr_t slot, ending_handler *ended);

/* The same without the point, so that it can only end as skipped. */
struct activation *returns_note(struct thread *thread, uintptr_t slot, ending_handler *ended);

/* The newest live activation with that slot and handler, or NULL. A tail call takes over its caller's slot. */
struct activation *returns_find(struct thread *thread, uintptr_t slot, ending_handler *ended);

/* The same, among those whose first word of data is `first`. */
struct activation *returns_find_by_data(struct thread *thread, uintptr_t slot, ending_handler *ended, uint64_t first);

/* Ends one that was just found. */
void returns_end(struct thread *thread, const struct activation *activation, enum ending ending);

/* Ends, as skipped, all of `owner`'s with that handler. `owner` is the calling thread, or one that does not run. */
void returns_drop(struct thread *thread, struct thread *owner, ending_handler *ended);

/* The thread is at an instruction that some hooked function returns to. This includes returns_check. */
void returns_arrive(struct thread *thread);

/* Ends, as skipped, the activations whose slots lie in the range. */
void returns_skip(struct thread *thread, uintptr_t start, uintptr_t end);

/* Marks the activations in the range, to be ended when the thread's rsp reaches returns_state.jumping_to. */
void returns_mark_skipped(struct thread *thread, uintptr_t start, uintptr_t end);

/* Ends the newest activations if they are gone. */
void returns_check(struct thread *thread);

/* The same with the guard closed. */
void returns_settle(struct thread *thread);

static inline bool returns_are_awaited(const struct thread *thread)
{
    return thread->returns.activations.size != 0;
}

/* Whether returns_check has nothing to do. */
static inline bool returns_are_idle(const struct thread *thread)
{
    return (thread->returns.activations.size | thread->returns.jumping_to | thread->returns.landing_at) == 0;
}

/* Whether the check can be left until an object is touched, which spares the stack's other accesses the opening of the
 * guard. No record depends on when a local ends, unless it is a record of that local. */
static inline bool returns_check_can_wait(const struct thread *thread)
{
    const struct buffer *activations = &thread->returns.activations;
    const struct activation *newest = (const struct activation *)(activations->bytes + activations->size) - 1;
    return newest->is_still_running != NULL && thread->regs.gpr[RSP] <= newest->slot;
}

#endif
