#include "runtime/objects/registry.h"

#include "runtime/base/lock.h"
#include "runtime/base/maps.h"
#include "runtime/base/runtime.h"
#include "runtime/base/table.h"
#include "runtime/base/text.h"
#include "runtime/guard/guard.h"
#include "runtime/guard/userfault.h"
#include "runtime/guard/views.h"
#include "runtime/log/index.h"
#include "runtime/objects/heap_marks.h"
#include "runtime/objects/index.h"
#include "runtime/objects/margins.h"
#include "runtime/objects/object_records.h"
#include "runtime/objects/observers.h"
#include "runtime/objects/pending_writes.h"
#include "runtime/objects/quiet.h"
#include "runtime/objects/unlocked.h"

#define FEW_OBJECTS 256U

struct object_hooks object_hooks;
struct margins margins;
struct kept_objects registry_kept;

static _Atomic size_t logged_objects;
static size_t quiet_objects; /* among those */
static _Atomic uint64_t generation;
static struct table shared_metas; /* by object */
static size_t shared_objects;
static bool has_io_uring;
static struct buffer found; /* the results of the searches under way, the innermost last */

static bool is_same_memory(const void *record, const void *wanted)
{
    const struct shared_meta *a = record;
    const struct shared_meta *b = wanted;
    return a->device == b->device && a->inode == b->inode && a->file_offset == b->file_offset && a->size == b->size &&
           a->name_hash == b->name_hash;
}

static struct shared_meta *find_shared(const struct object *object)
{
    struct mapping mapping;
    if (!page_has(object->address, PAGE_SHARED) || !maps_find(object->address, &mapping)) {
        return NULL;
    }
    if (mapping.is_partial) {
        report(GAP_NOT_ARMED,
               "'%s' is in shared memory, but a process could not open /proc to identify that memory, so its accesses "
               "are not matched with those of other processes.",
               object_name(object));
        return NULL;
    }
    const struct shared_meta wanted = {.device = mapping.device,
                                       .inode = mapping.inode,
                                       .file_offset = mapping.file_offset + object->address - mapping.start,
                                       .name_hash = text_hash(0, object_name(object)),
                                       .size = object->size};
    return index_intern(META_SHARED, hash_mix(wanted.inode, wanted.file_offset), &wanted, sizeof wanted,
                        is_same_memory);
}

/* Under the object's line locks, which also order the processes that find it in shared memory. */
static void announce(struct thread *thread, uint32_t index, struct shared_meta *shared, uint32_t stack)
{
    struct object *object = object_at(index);
    const bool joins = shared != NULL && shared->holders++ != 0;
    object->id = joins ? shared->object : ++runtime.trace->last_object;
    if (object_is_quiet(object)) {
        quiet_note_allocation(thread, index, stack);
        return;
    }
    if (shared != NULL) {
        shared->object = object->id;
        object->state |= OBJECT_IS_SHARED;
        shared_objects++;
    }
    record_object(thread, object, joins ? STEP_JOIN : STEP_WATCH, stack, 0);
    if (object->class->origin != ORIGIN_ALLOC) {
        pending_writes_log_others(thread, object);
    } else if (object->observer == OBSERVER_NONE) {
        object->cookie = stack;
    }
}

static void report_io_uring(void)
{
    if (unlikely(has_io_uring)) {
        report(GAP_IO_URING_LIVE, "A process with watched objects has an io_uring, whose reads and writes of watched "
                                  "pages are not recorded, or fail.");
    }
}

void registry_note_io_uring(void)
{
    has_io_uring = true;
    if (registry_count() != 0) {
        report_io_uring();
    }
}

/* Under the object's line locks, which it lets go of for a moment. A block that is just being allocated has no users.
 */
static void await_earlier_accesses(struct thread *thread, struct object *object)
{
    const uint8_t state = object->state;
    if (runtime_is_threaded() && ((state & OBJECT_IS_HIDDEN) != 0 || object->class->origin != ORIGIN_ALLOC)) {
        object->state = OBJECT_IS_LIVE | OBJECT_IS_HIDDEN;
        lines_unlock(thread);
        unlocked_await(object->address, object->size);
        lines_lock_range(thread, object->address, object->size);
        object->state = state;
    }
}

int64_t registry_watch(struct thread *thread, const struct object *wanted, uint32_t stack)
{
    ASSERT(runtime_lock_is_held() && guard_is_open());
    const bool hidden = (wanted->state & OBJECT_IS_HIDDEN) != 0;
    if (wanted->size == 0 || range_end(wanted->address, wanted->size) != object_end(wanted)) {
        return -EINVAL;
    }
    if (runtime.trace == NULL || runtime.ended || (wanted->class == NULL && !hidden)) {
        return -ENOSPC;
    }
    if (userfault_overlaps(wanted->address, object_end(wanted))) {
        report(GAP_NOT_ARMED, "An object was never watched: its memory is under userfaultfd, and watching it could "
                              "deadlock with the program's fault handler.");
        return -EBUSY;
    }
    const struct range guarded = object_with_margins(wanted);
    const int pinned = guard_pin(guarded.start, guarded.end - guarded.start);
    const uint32_t index = pinned == 0 ? pool_take(&object_pool, sizeof *wanted) : 0;
    if (pinned != 0) {
        return pinned;
    }
    struct shared_meta *shared = index != 0 && !hidden && !object_is_quiet(wanted) ? find_shared(wanted) : NULL;
    object_hooks.adding(guarded.start, guarded.end - guarded.start);
    heap_marks_adding(wanted);

    lines_lock_range(thread, wanted->address, wanted->size);
    if (index != 0) {
        *object_at(index) = *wanted;
    }
    const bool added = index != 0 && (!object_is_quiet(wanted) || quiet_reserve(index)) && index_add(index) &&
                       (shared == NULL || table_put(&shared_metas, index, shared));
    if (added) {
        struct object *object = object_at(index);
        await_earlier_accesses(thread, object);
        const bool special = !hidden && (object->class->bit_size != 0 || (object->class->flags & CLASS_BREAK) != 0);
        object->state |= OBJECT_IS_LIVE | (special ? OBJECT_IS_SPECIAL : 0);
        generation++;
        if (!hidden) {
            logged_objects++;
            quiet_objects += object_is_quiet(object);
            announce(thread, index, shared, stack);
        }
    } else if (index != 0) {
        index_remove(index);
        pool_free(&object_pool, sizeof *wanted, index);
    }
    lines_unlock(thread);

    if (!added) {
        guard_unpin(guarded.start, guarded.end - guarded.start);
        return -ENOMEM;
    }
    heap_marks_changed(wanted);
    report_io_uring();
    return index;
}

uint32_t registry_watch_or_report(struct thread *thread, const struct object *wanted, uint32_t stack)
{
    const int64_t result = registry_watch(thread, wanted, stack);
    if (result > 0) {
        return (uint32_t)result;
    }
    if (wanted->class != NULL && !runtime.ended && result != -EBUSY) {
        const char *cause = "the process has run out of memory or mappings; raise vm.max_map_count or watch less";
        if (result == -EFAULT) {
            cause = "its memory is not mapped";
        } else if (result == -EINVAL) {
            cause = "its size is 0 or over 4 GiB; give a size, as in NAME/SIZE";
        }
        report(GAP_NOT_ARMED, "'%s' was never watched: %s.", object_name(wanted), cause);
    }
    return 0;
}

static void log_end_of_life(struct thread *thread, struct object *object, uint32_t index, uint32_t stack,
                            enum object_step step, uint32_t flags)
{
    if ((object->state & (OBJECT_IS_HIDDEN | OBJECT_IS_FREED)) != 0) {
        return;
    }
    if (object_is_quiet(object)) {
        if ((flags & OBJECT_FREED) != 0) {
            quiet_note_free(thread, index, stack);
        }
        return;
    }
    if ((object->state & OBJECT_IS_SHARED) != 0) {
        struct shared_meta *shared = table_get(&shared_metas, index);
        step = --shared->holders != 0 ? STEP_LEAVE : step;
        shared_objects--;
    }
    record_object(thread, object, step, stack, flags);
}

static void set_traits(struct object *object, unsigned traits)
{
    if (((object->traits ^ traits) & BLOCK_IS_KEPT) != 0) {
        const bool is_kept = (traits & BLOCK_IS_KEPT) != 0;
        atomic_store_explicit(&registry_kept.count, registry_kept.count + (is_kept ? 1 : SIZE_MAX),
                              memory_order_release);
        registry_kept.bytes += is_kept ? object->size : -(size_t)object->size;
    }
    object->traits = (uint8_t)traits;
}

static void drop(struct thread *thread, uint32_t index, uint32_t stack, uint32_t flags, bool logged)
{
    ASSERT(runtime_lock_is_held() && guard_is_open());
    struct object *object = object_at(index);
    const struct observer *observer = &object_hooks.observers[object->observer];
    object->observer = OBSERVER_NONE;
    if (observer->ending != NULL) {
        observer->ending(thread, index);
    }
    const struct range guarded = object_with_margins(object);

    lines_lock_range(thread, object->address, object->size);
    if (logged) {
        log_end_of_life(thread, object, index, stack, STEP_UNWATCH, flags);
    }
    index_remove(index);
    heap_marks_removed(object);
    logged_objects -= (object->state & OBJECT_IS_HIDDEN) == 0;
    quiet_objects -= object_is_quiet(object);
    object->state = 0;
    set_traits(object, 0);
    lines_unlock(thread);

    pool_free(&object_pool, sizeof *object, index);
    guard_unpin(guarded.start, guarded.end - guarded.start);
}

void registry_unwatch(struct thread *thread, uint32_t object, uint32_t stack, uint32_t flags)
{
    drop(thread, object, stack, flags, true);
}

void registry_mark_freed(struct thread *thread, uint32_t index, uint32_t stack, unsigned traits)
{
    struct object *object = object_at(index);
    lines_lock_range(thread, object->address, object->size);
    log_end_of_life(thread, object, index, stack, STEP_UNWATCH, OBJECT_FREED);
    object->state |= OBJECT_IS_FREED;
    set_traits(object, traits | (object->traits & BLOCK_SHAPE));
    /* A system call that is under way has made no plans for it. */
    if (object_is_quiet(object) && runtime_is_threaded()) {
        generation++;
    }
    lines_unlock(thread);
    heap_marks_changed(object);
}

void registry_revive(struct thread *thread, uint32_t index, uint32_t stack, unsigned traits)
{
    ASSERT(runtime_lock_is_held() && guard_is_open());
    struct object *object = object_at(index);
    lines_lock_range(thread, object->address, object->size);
    object->state &= ~OBJECT_IS_FREED;
    set_traits(object, traits);
    generation++;
    announce(thread, index, NULL, stack);
    lines_unlock(thread);
    heap_marks_changed(object);
}

static void collect(void *unused, uint32_t object)
{
    (void)unused;
    uint32_t *slot = buffer_extend(&found, sizeof *slot);
    if (slot != NULL) {
        *slot = object;
    }
}

struct registry_search registry_find(uintptr_t start, size_t size)
{
    ASSERT(runtime_lock_is_held());
    const size_t first = found.size;
    index_visit(start, size, collect, NULL);
    return (struct registry_search){.first = first, .next = first, .end = found.size};
}

uint32_t registry_next(struct registry_search *search)
{
    while (search->next < search->end) {
        const uint32_t index = *(const uint32_t *)(found.bytes + search->next);
        search->next += sizeof index;
        if ((object_at(index)->state & OBJECT_IS_LIVE) != 0) {
            return index;
        }
    }
    return 0;
}

void registry_end_search(const struct registry_search *search)
{
    found.size = search->first;
}

bool registry_has_object_in(uintptr_t start, size_t size)
{
    const struct registry_search search = registry_find(start, size);
    registry_end_search(&search);
    return search.end != search.first;
}

bool registry_unmapping(struct thread *thread, uintptr_t start, uintptr_t end, uint32_t stack)
{
    bool has_ended_live = false;
    FOR_EACH_OBJECT (index, start, end - start) {
        const struct object *object = object_at(index);
        if ((object->address >= start && object_end(object) <= end) || (object->traits & BLOCK_IS_KEPT) != 0) {
            has_ended_live |= (object->state & (OBJECT_IS_HIDDEN | OBJECT_IS_FREED)) == 0;
            registry_unwatch(thread, index, stack, 0);
        }
    }
    return has_ended_live;
}

static bool is_logged(const struct object *object)
{
    return (object->state & (OBJECT_IS_LIVE | OBJECT_IS_HIDDEN | OBJECT_IS_FREED | OBJECT_IS_QUIET)) == OBJECT_IS_LIVE;
}

void registry_log_all(struct thread *thread, enum object_step step, uint32_t stack, struct buffer *records)
{
    /* Opening many pages one by one would split their mappings. Among threads they are moved, not opened. */
    if (logged_objects - quiet_objects > FEW_OBJECTS && !runtime_is_threaded()) {
        guard_acquire_in_place(thread, 0, USER_ADDRESS_END);
    }
    for (uint32_t index = 1; index <= object_pool.last; index++) {
        const struct object *object = object_at(index);
        if (!is_logged(object)) {
            continue;
        }
        lines_lock_range(thread, object->address, (object->state & OBJECT_IS_SHARED) != 0 ? object->size : 0);
        struct object_record *record = record_object(thread, object, step, stack, 0);
        if (step == STEP_RESUME) {
            pending_writes_log_others(thread, object);
        }
        lines_unlock(thread);
        void **slot = record != NULL && records != NULL ? buffer_extend(records, sizeof *slot) : NULL;
        if (slot != NULL) {
            *slot = record;
        }
    }
}

void registry_count_holder(int change)
{
    for (uint32_t index = 1; shared_objects != 0 && index <= object_pool.last; index++) {
        if (is_logged(object_at(index)) && (object_at(index)->state & OBJECT_IS_SHARED) != 0) {
            struct shared_meta *shared = table_get(&shared_metas, index);
            shared->holders += (uint32_t)change;
        }
    }
}

void registry_clear(struct thread *thread)
{
    for (uint32_t index = 1; index <= object_pool.last; index++) {
        if ((object_at(index)->state & OBJECT_IS_LIVE) != 0) {
            drop(thread, index, 0, 0, false);
        }
    }
    shared_objects = 0;
}

size_t registry_count(void)
{
    return logged_objects;
}

uint64_t registry_generation(void)
{
    return generation;
}
