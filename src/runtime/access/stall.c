#include "runtime/access/stall.h"

#include "runtime/arch/span.h"
#include "runtime/base/lock.h"
#include "runtime/base/module.h"
#include "runtime/base/runtime.h"
#include "runtime/guard/views.h"
#include "runtime/log/sync_records.h"
#include "runtime/objects/index.h"
#include "runtime/objects/line_locks.h"
#include "runtime/objects/object.h"

/* No length here needs to be exact, so a typical rate stands for the processor's own. */
#define TICKS_PER_NS UINT64_C(3)
#define MILLISECOND (1000000 * TICKS_PER_NS)

/* Long enough for a thread that has just been created to get to its work on a busy machine. */
#define LONGEST_HOLD (20 * MILLISECOND)
#define SHORTEST_HOLD (MILLISECOND / 20)

/* Each hold is paid off by ten times its length of passing time, and all processes share the debt. */
#define PRICE 10U
#define MOST_DEBT (1000 * MILLISECOND * PRICE)

enum {
    TRIAL_SLOTS = 1 << 15,
    MOST_TRIES = 255,
    EAGER_TRIES = 12,
    SHORTENING_TRIES = 15,
    BRIEF_DIVISOR = 64,
    HOLDS_TO_SPARE = 32
};

/* Accesses are told apart by their whole stack, since a helper may have one caller that forgets the lock. Threads
 * update a trial without a lock, which at worst holds an access once more or less. */
struct trial {
    const struct stack *_Atomic stack;
    _Atomic uint64_t next_turn; /* ticks */
    _Atomic uint32_t tries;
};

LARGE_STATIC static struct trial trials[TRIAL_SLOTS];

static struct trial *trial_of(const struct stack *stack)
{
    struct trial *trial = &trials[stack->id % TRIAL_SLOTS];
    if (unlikely(trial->stack != stack)) {
        trial->next_turn = 0;
        trial->tries = 0;
        trial->stack = stack;
    }
    return trial;
}

static bool is_plain(const struct instruction *instruction)
{
    return instruction->form != FORM_INDEXED && instruction->form != FORM_UNKNOWN &&
           (instruction->operands[0].use & SPAN_ATOMIC) == 0;
}

bool stall_is_due(const struct site *site, const struct stack *stack)
{
    return is_plain(&site->instruction) && !stack->ignored && cpu_ticks() >= trial_of(stack)->next_turn;
}

/* What the instruction's operand touches first, if another thread or process can reach an object there. Else empty. */
static struct span contested_span(const struct thread *thread, const struct operand *operand)
{
    const struct span span = {operand_address(operand, &thread->regs), operand->size, operand->use};
    const bool is_logged = (span.use & SPAN_WRITE) != 0 || (span.use != 0 && !runtime_has(OPTION_WRITES));
    const bool is_contested = is_logged && span.size != 0 && index_may_overlap(span.start, span.size) &&
                              (runtime_is_threaded() || page_has(span.start, PAGE_SHARED));
    return is_contested ? span : (struct span){0};
}

static void note_if_logged(void *found, uint32_t index)
{
    const struct object *object = object_at(index);
    *(bool *)found |= (object->state & (OBJECT_IS_HIDDEN | OBJECT_IS_QUIET)) == 0;
}

static bool meets_logged_object(struct thread *thread, struct span span)
{
    bool found = false;
    lines_lock_range(thread, span.start, span.size);
    index_visit(span.start, span.size, note_if_logged, &found);
    lines_unlock(thread);
    return found;
}

/* A lock inside a watched struct is used by many of libc's instructions, and long holds of those would only keep the
 * thread from the accesses that matter. A short copy looks the same, so they are still tried. */
static bool looks_like_lock_word(const struct site *site, struct span span)
{
    return site->instruction.form == FORM_PLAIN && (span.size == 4 || span.size == 8) && span.start % span.size == 0 &&
           module_is_libc_code(site_address(site));
}

/* How long to hold the access, or 0. The more often a stack has been tried, the less debt it may run up, so the budget
 * goes to the rare ones first. */
static uint64_t take_turn(struct trial *trial, bool is_brief)
{
    const uint64_t now = cpu_ticks();
    const uint64_t debt = max_u64(runtime.trace->stall_spent_until, now) - now;
    const uint32_t tries = trial->tries;
    if (debt >= MOST_DEBT / (1 + tries)) {
        trial->next_turn = now + (1 + tries) * MILLISECOND;
        return 0;
    }
    const uint64_t longest = min_u64(LONGEST_HOLD, (MOST_DEBT - debt) / PRICE / HOLDS_TO_SPARE);
    const uint64_t share = longest / (1 + min_u64(tries, SHORTENING_TRIES));
    const uint64_t length = max_u64(is_brief ? share / BRIEF_DIVISOR : share, SHORTEST_HOLD);
    /* The debt is added now, so that a thousand threads cannot all spend the same budget. */
    uint64_t spent_until = runtime.trace->stall_spent_until;
    while (!atomic_compare_exchange_weak(&runtime.trace->stall_spent_until, &spent_until,
                                         max_u64(spent_until, now) + length * PRICE)) {
    }
    trial->tries = (uint32_t)min_u64(tries + 1, MOST_TRIES);
    /* The first tries follow one another, or a short loop would be over while the other thread is held elsewhere. */
    trial->next_turn = now + length + (tries < EAGER_TRIES ? 0 : tries * MILLISECOND);
    return length;
}

/* Under every line's lock, so that no access that is over can have a later time, wherever it lies. */
static void log_start(struct thread *thread, const struct stack *stack)
{
    lines_lock(thread, (struct line_set){.own = UINT64_MAX, .shared = UINT64_MAX});
    log_sync(thread, &(struct sync_operand){.operation = SYNC_STALL}, stack->id, lines_now(thread));
    lines_unlock(thread);
}

static uint64_t begin_hold(struct thread *thread, const struct site *site, struct span span)
{
    guard_enter(thread);
    const struct stack *stack = stack_capture(thread, site_address(site));
    const bool is_wanted = stall_is_due(site, stack) && meets_logged_object(thread, span);
    const uint64_t length = is_wanted ? take_turn(trial_of(stack), looks_like_lock_word(site, span)) : 0;
    if (length != 0) {
        log_start(thread, stack);
    }
    guard_close(thread);
    return length;
}

bool stall_before(struct thread *thread, const struct site *site)
{
    const struct instruction *instruction = &site->instruction;
    uint64_t length = 0;
    /* A signal that waits for the runtime to leave would wait for the hold too. One that comes later ends it. */
    if (!runtime_is_recording() || !is_plain(instruction) || thread->deferred != 0) {
        return false;
    }
    for (unsigned i = 0; i < instruction->operand_count && length == 0; i++) {
        const struct span span = contested_span(thread, &instruction->operands[i]);
        length = span.size != 0 ? begin_hold(thread, site, span) : 0;
    }
    if (length != 0) {
        sleep_ns(length / TICKS_PER_NS);
    }
    return length != 0;
}
