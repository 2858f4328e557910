#include "runtime/access/quick.h"

#include "runtime/access/access.h"
#include "runtime/access/stall.h"
#include "runtime/arch/span.h"
#include "runtime/arch/thunk_run.h"
#include "runtime/base/lock.h"
#include "runtime/base/runtime.h"
#include "runtime/base/table.h"
#include "runtime/code/neighbours.h"
#include "runtime/guard/views.h"
#include "runtime/log/log.h"
#include "runtime/objects/index.h"
#include "runtime/objects/margins.h"
#include "runtime/objects/object.h"
#include "runtime/objects/observers.h"
#include "runtime/objects/unlocked.h"
#include "runtime/unwind/stacks.h"

/* Counts the objects of a list that overlap the range that is being looked up, and keeps one of them. */
static unsigned overlapping(uint32_t list, struct lookup_cache_entry *lookup)
{
    unsigned count = 0;
    for (; list != 0; list = list_rest(list)) {
        const struct object *object = object_at(list_object(list));
        if (object->address < lookup->address + lookup->size && object_end(object) > lookup->address) {
            const uintptr_t start = max_u64(lookup->address, object->address);
            lookup->object = object;
            lookup->lead = (uint8_t)(start - lookup->address);
            lookup->length = (uint8_t)(min_u64(lookup->address + lookup->size, object_end(object)) - start);
            count++;
        }
    }
    return count;
}

/* Fills in the cache entry. False if the access crosses a line, or touches several objects. */
static __attribute__((noinline)) bool look_up(struct thread *thread, struct lookup_cache_entry *lookup,
                                              uintptr_t address, uint32_t size)
{
    if ((address ^ (address + size - 1)) >= LINE_BYTES) {
        return false;
    }
    *lookup = (struct lookup_cache_entry){.address = address, .size = (uint8_t)size, .epoch = page_epoch};
    const struct page *page = page_find(address);
    lookup->distance = guard_view_hint(page, address);
    if (page == NULL || (page->covering == 0 && line_first(page, address) == 0)) {
        return true;
    }
    struct trace_lock *lock = runtime_is_threaded() ? &line_locks[line_lock_number(address)] : NULL;
    if (lock != NULL) {
        lock_take(lock, thread->lock_owner, LOCK_PRIVATE);
    }
    const unsigned count = overlapping(page->covering, lookup) + overlapping(line_first(page, address), lookup);
    if (lock != NULL) {
        lock_release(lock, thread->lock_owner);
    }
    lookup->is_whole =
        lookup->length == size && (page->flags & PAGE_SHARED) == 0 && (lookup->object->traits & BLOCK_IS_EMPTY) == 0;
    lookup->size = count <= 1 ? (uint8_t)size : 0;
    return count <= 1;
}

ALWAYS_INLINE bool run_at(struct thread *thread, const struct site *site, uintptr_t address, struct view view,
                          bool is_explicit)
{
    const bool done = likely(is_explicit) ? thunk_run_plain(view_address(view, address), site->thunk)
                                          : access_run_viewed(thread, site, 0, (struct operand_views){{view}});
    if (likely(done)) {
        site_took_effect(thread, site);
    }
    return done;
}

ALWAYS_INLINE void finish(struct thread *thread, struct site *site, uintptr_t address, struct view view, bool done)
{
    guard_close_view(thread, view, address);
    site_count_hit(site);
    if (likely(done)) {
        site_continue(thread, site);
    } else {
        site_repeat(thread, site);
    }
}

static __attribute__((noinline)) void run_unlogged(struct thread *thread, struct site *site,
                                                   const struct lookup_cache_entry *lookup)
{
    const uintptr_t address = lookup->address;
    if (runtime_is_threaded()) {
        unlocked_begin(thread, address);
        if (unlikely(lookup->epoch != page_epoch)) {
            unlocked_end(thread);
            access_run_any(thread, site);
            return;
        }
    }
    const struct view view = guard_enter_view(thread, address, lookup->distance);
    const bool done = run_at(thread, site, address, view, site->instruction.is_explicit);
    unlocked_end(thread);
    if (lookup->object == NULL) {
        neighbours_count(thread, site, address);
    }
    finish(thread, site, address, view, done);
}

/* An object in a frame ends when the frame is found to be gone, which takes a walk of the stack. So the thread
 * remembers from where the general path has found the frame alive, and this says whether it is there again. A shallow
 * stack could not tell such places apart. */
static bool frame_is_known_alive(struct thread *thread, const struct object *object, uint32_t stack)
{
    const uint64_t key = hash_mix(hash_mix(0, (uint64_t)stack << 32 | object->id), thread->regs.gpr[RSP]);
    uint64_t *known = &thread->lifetimes.live_frames[key % COUNT_OF(thread->lifetimes.live_frames)];
    const bool is_known = *known == key && runtime.depth >= TRACE_DEFAULT_DEPTH;
    /* If the general path ends the object, its id never comes again. */
    *known = key;
    return is_known || thread->lifetimes.frame_bindings.size == 0;
}

ALWAYS_INLINE bool is_plainly_logged(const struct object *object)
{
    return !runtime.filtered && (object->state & ~OBJECT_IS_SHARED) == OBJECT_IS_LIVE &&
           (likely(object->observer == OBSERVER_NONE) || object->observer == OBSERVER_IN_FRAME);
}

/* The bytes of an access that lie in its object. In the common forms, all but `start` are constants. */
struct part {
    uintptr_t start;
    size_t length;
    bool writes;
    bool is_explicit;
};

enum outcome { HAS_RUN, HAS_FAULTED, IS_DECLINED, IS_OVERTAKEN };

/* Under the line's lock, if one is needed. An unlocked update runs only if memory still holds `early_load`. */
ALWAYS_INLINE enum outcome run_and_log(struct thread *thread, const struct site *site,
                                       const struct lookup_cache_entry *lookup, struct part part, struct view view,
                                       struct timed_record timed, const uint64_t *early_load)
{
    const struct object *object = lookup->object;
    const size_t size = RECORD_ALIGN(sizeof(struct access_record) + (part.writes ? 2 : 1) * part.length);
    if (unlikely(object->observer == OBSERVER_IN_FRAME) && !frame_is_known_alive(thread, object, timed.stack)) {
        return IS_DECLINED;
    }
    struct access_record *record = log_reserve(thread, size, timed.time);
    if (unlikely(record == NULL)) {
        return IS_DECLINED;
    }
    timed.head = RECORD_HEAD(RECORD_ACCESS, size);
    uint64_t *values = (uint64_t *)(record + 1);
    ((uint64_t *)record)[size / 8 - 1] = 0;
    *record = (struct access_record){.timed = timed,
                                     .object = object->id,
                                     .length = (uint32_t)part.length,
                                     .offset = (uint32_t)(part.start - object->address),
                                     .flags = part.writes ? site->instruction.operands[0].use : SPAN_READ,
                                     .via = ACCESS_VIA_CPU};
    if (unlikely(!view_read(view, values, part.start, part.length))) {
        return IS_DECLINED;
    }
    if (early_load != NULL && unlikely(__builtin_memcmp(early_load, values, part.length) != 0)) {
        return IS_OVERTAKEN;
    }
    if (unlikely(!run_at(thread, site, lookup->address, view, part.is_explicit))) {
        return HAS_FAULTED;
    }
    uint8_t *after = (uint8_t *)values + part.length;
    if (part.writes && unlikely(!view_read(view, after, part.start, part.length))) {
        program_read(after, part.start, part.length);
    }
    log_commit(thread, size, true);
    return HAS_RUN;
}

enum sharing { SHARED_WITH_NOBODY, SHARED_WITH_THREADS, SHARED_WITH_PROCESSES };

/* Takes the locks that the address needs, and gives the event's time. */
ALWAYS_INLINE uint64_t lock_line(struct thread *thread, uintptr_t address, enum sharing sharing)
{
    if (sharing == SHARED_WITH_PROCESSES) {
        lines_lock_range(thread, address, 1);
        return lines_now(thread);
    }
    struct trace_lock *lock = &line_locks[line_lock_number(address)];
    uint64_t last_time = thread->log.last_time;
    if (sharing == SHARED_WITH_THREADS) {
        lock_take(lock, thread->lock_owner, LOCK_PRIVATE);
        last_time = max_u64(last_time, lock->last_time);
    }
    thread->log.last_time = max_u64(cpu_ticks(), last_time + 1);
    return thread->log.last_time;
}

ALWAYS_INLINE void unlock_line(struct thread *thread, uintptr_t address, enum sharing sharing)
{
    struct trace_lock *lock = &line_locks[line_lock_number(address)];
    if (sharing == SHARED_WITH_PROCESSES) {
        lines_unlock(thread);
    } else if (sharing == SHARED_WITH_THREADS) {
        lock->last_time = thread->log.last_time;
        lock_release(lock, thread->lock_owner);
    }
}

ALWAYS_INLINE bool may_race(const struct site *site, enum sharing sharing)
{
    return sharing != SHARED_WITH_NOBODY && site->instruction.operands[0].use == (SPAN_READ | SPAN_WRITE);
}

/* Under the lock an unlocked update would be atomic, which would hide a race. So it makes its load first, and the
 * general path finishes it if another thread has come between. */
ALWAYS_INLINE void run_logged(struct thread *thread, struct site *site, const struct lookup_cache_entry *lookup,
                              struct part part, enum sharing sharing)
{
    const uintptr_t address = lookup->address;
    const bool loads_early = part.writes && may_race(site, sharing);
    const struct view view = guard_enter_view(thread, address, lookup->distance);
    uint64_t early_load = 0;
    enum outcome outcome = IS_DECLINED;
    const bool can_run = !loads_early || likely(view_read(view, &early_load, address, part.length));
    const struct stack *stack = stack_capture(thread, site_address(site));
    if (can_run &&
        (sharing == SHARED_WITH_NOBODY || likely(!runtime_has(OPTION_STALL)) || !stall_is_due(site, stack))) {
        const struct timed_record timed = {.stack = stack->id, .time = lock_line(thread, address, sharing)};
        if (sharing == SHARED_WITH_NOBODY || likely(lookup->epoch == page_epoch && is_plainly_logged(lookup->object))) {
            outcome = run_and_log(thread, site, lookup, part, view, timed, loads_early ? &early_load : NULL);
        }
        unlock_line(thread, address, sharing);
    }
    if (likely(outcome < IS_DECLINED)) {
        finish(thread, site, address, view, outcome == HAS_RUN);
    } else {
        guard_close_view(thread, view, address);
        access_run_loaded(thread, site, outcome == IS_OVERTAKEN ? &early_load : NULL);
    }
}

/* For any size, an implicit operand, shared memory, or an access that is only partly in its object. */
static __attribute__((noinline)) void run_any_part(struct thread *thread, struct site *site,
                                                   const struct lookup_cache_entry *lookup)
{
    const struct part part = {lookup->address + lookup->lead, lookup->length,
                              (site->instruction.operands[0].use & SPAN_WRITE) != 0, site->instruction.is_explicit};
    const enum sharing sharing = page_has(lookup->address, PAGE_SHARED) ? SHARED_WITH_PROCESSES
                                 : runtime_is_threaded()                ? SHARED_WITH_THREADS
                                                                        : SHARED_WITH_NOBODY;
    if (may_race(site, sharing) && (part.length != lookup->size || part.length > sizeof(uint64_t))) {
        access_run_any(thread, site);
    } else {
        run_logged(thread, site, lookup, part, sharing);
    }
}

/* Ends the locals of calls that were left unseen, and says whether this path can still serve. */
static __attribute__((noinline)) bool outlasts_check(struct thread *thread, const struct lookup_cache_entry *lookup)
{
    object_hooks.touching_locals(thread);
    return lookup->epoch == page_epoch && thread->returns.landing_at == 0;
}

ALWAYS_INLINE bool may_overrun(const struct lookup_cache_entry *lookup)
{
    return margins.exist && (!lookup->is_whole || unlikely(margins.lie_in_blocks)) &&
           margins.may_be_hit(lookup->address, lookup->size);
}

/* `common_size` is the explicit operand's size, or 0 if the instruction has none of the common forms. */
ALWAYS_INLINE void run(struct thread *thread, struct site *site, uint32_t common_size, bool writes)
{
    const struct operand *operand = &site->instruction.operands[0];
    const uint32_t size = common_size != 0 ? common_size : operand->size;
    const uintptr_t address = operand_address(operand, &thread->regs);
    struct lookup_cache_entry *lookup = &thread->lookup_cache[(address / 4 ^ address >> 9) % LOOKUP_CACHE_SIZE];
    const bool is_known = lookup->address == address && lookup->size == size &&
                          lookup->epoch == atomic_load_explicit(&page_epoch, memory_order_relaxed);
    /* NOLINTNEXTLINE(bugprone-branch-clone): each test rests on those before it. */
    if ((unlikely(!is_known) && !look_up(thread, lookup, address, size)) || (writes && may_overrun(lookup))) {
        access_run_any(thread, site);
    } else if (lookup->object == NULL || (!writes && unlikely(runtime_has(OPTION_WRITES))) ||
               unlikely(object_is_in_fair_use(lookup->object))) {
        run_unlogged(thread, site, lookup);
    } else if (unlikely(!is_plainly_logged(lookup->object)) ||
               (unlikely(thread->returns.is_check_due) && !outlasts_check(thread, lookup))) {
        access_run_any(thread, site);
    } else if (common_size == 0 || unlikely(!lookup->is_whole)) {
        run_any_part(thread, site, lookup);
    } else if (runtime_is_threaded()) {
        run_logged(thread, site, lookup, (struct part){address, size, writes, true}, SHARED_WITH_THREADS);
    } else {
        run_logged(thread, site, lookup, (struct part){address, size, writes, true}, SHARED_WITH_NOBODY);
    }
}

/* An action for each common form leaves the processor fewer branches to predict. */
#define DEFINE_ACTIONS(size)                                                                                           \
    static void run_read_##size(struct thread *thread, struct site *site)                                              \
    {                                                                                                                  \
        run(thread, site, size, false);                                                                                \
    }                                                                                                                  \
    static void run_write_##size(struct thread *thread, struct site *site)                                             \
    {                                                                                                                  \
        run(thread, site, size, true);                                                                                 \
    }

DEFINE_ACTIONS(0)
DEFINE_ACTIONS(1)
DEFINE_ACTIONS(2)
DEFINE_ACTIONS(4)
DEFINE_ACTIONS(8)

site_action *quick_action(const struct instruction *instruction)
{
    static site_action *const actions[][2] = {[0] = {run_read_0, run_write_0},
                                              [1] = {run_read_1, run_write_1},
                                              [2] = {run_read_2, run_write_2},
                                              [4] = {run_read_4, run_write_4},
                                              [8] = {run_read_8, run_write_8}};
    const struct operand *operand = &instruction->operands[0];
    if (instruction->form != FORM_PLAIN || instruction->operand_count != 1 || instruction->is_anchored ||
        operand->size - 1 >= LINE_BYTES) {
        return NULL;
    }
    const bool is_common = instruction->is_explicit && operand->size < COUNT_OF(actions) &&
                           actions[operand->size][0] != NULL && operand->use != 0;
    return actions[is_common ? operand->size : 0][(operand->use & SPAN_WRITE) != 0];
}
