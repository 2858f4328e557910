#include "runtime/objects/registry.h"

#include "runtime/core/maps.h"
#include "runtime/core/runtime.h"
#include "runtime/core/table.h"
#include "runtime/core/text.h"
#include "runtime/gate/async_io.h"
#include "runtime/gate/userfault.h"
#include "runtime/guard/guard.h"
#include "runtime/objects/index.h"
#include "runtime/objects/observers.h"
#include "runtime/objects/records.h"
#include "runtime/patch/alias.h"
#include "runtime/trace/index.h"

#define FEW_OBJECTS 256U

static _Atomic size_t logged_objects;
static _Atomic uint64_t generation;
static struct table shared_metas; /* by object */
static size_t shared_objects;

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
               "'%s' is in shared memory, but a process could not open /proc to learn which, so its "
               "accesses are not joined with those of other processes.",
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
static void announce(struct thread *thread, struct object *object, struct shared_meta *shared, uint32_t stack)
{
    const bool joins = shared != NULL && shared->holders++ != 0;
    object->id = joins ? shared->object : ++runtime.trace->last_object;
    if (shared != NULL) {
        shared->object = object->id;
        object->state |= OBJECT_IS_SHARED;
        shared_objects++;
    }
    logged_objects++;
    record_object(thread, object, joins ? STEP_JOIN : STEP_WATCH, stack, 0);
}

int64_t registry_watch(struct thread *thread, const struct object *wanted, uint32_t stack)
{
    const bool silent = (wanted->state & OBJECT_IS_SILENT) != 0;
    if (wanted->size == 0 || range_end(wanted->address, wanted->size) != object_end(wanted)) {
        return -EINVAL;
    }
    if (runtime.trace == NULL || runtime.ended || (wanted->class == NULL && !silent)) {
        return -ENOSPC;
    }
    if (userfault_overlaps(wanted->address, object_end(wanted))) {
        report(GAP_NOT_ARMED, "An object was never armed: its memory is under userfaultfd, where the tracer could "
                              "deadlock with the program's handler.");
        return -EBUSY;
    }
    const int pinned = guard_pin(wanted->address, wanted->size);
    const uint32_t index = pinned == 0 ? pool_take(&object_pool, sizeof *wanted) : 0;
    if (pinned != 0) {
        return pinned;
    }
    struct shared_meta *shared = index != 0 && !silent ? find_shared(wanted) : NULL;
    alias_object_added(wanted->address, wanted->size);

    lines_lock_range(thread, wanted->address, wanted->size);
    if (index != 0) {
        *object_at(index) = *wanted;
    }
    const bool added = index != 0 && index_add(index) && (shared == NULL || table_put(&shared_metas, index, shared));
    if (added) {
        struct object *object = object_at(index);
        const bool special = !silent && (object->class->bit_size != 0 || (object->class->flags & CLASS_BREAK) != 0);
        object->state |= OBJECT_IS_LIVE | (special ? OBJECT_IS_SPECIAL : 0);
        generation++;
        if (!silent) {
            announce(thread, object, shared, stack);
        }
    } else if (index != 0) {
        index_remove(index);
        pool_free(&object_pool, sizeof *wanted, index);
    }
    lines_unlock(thread);

    if (!added) {
        guard_unpin(wanted->address, wanted->size);
        alias_object_removed(wanted->address, wanted->size);
        return -ENOMEM;
    }
    async_io_object_added();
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
            cause = "its size is 0 or over 4 GiB; give one as NAME/SIZE";
        }
        report(GAP_NOT_ARMED, "'%s' was never armed: %s.", object_name(wanted), cause);
    }
    return 0;
}

static void log_end_of_life(struct thread *thread, struct object *object, uint32_t index, uint32_t stack,
                            enum object_step step, uint32_t flags)
{
    if ((object->state & (OBJECT_IS_SILENT | OBJECT_IS_FREED)) != 0) {
        return;
    }
    if ((object->state & OBJECT_IS_SHARED) != 0) {
        struct shared_meta *shared = table_get(&shared_metas, index);
        step = --shared->holders != 0 ? STEP_LEAVE : step;
        shared_objects--;
    }
    record_object(thread, object, step, stack, flags);
}

static void drop(struct thread *thread, uint32_t index, uint32_t stack, uint32_t flags, bool logged)
{
    struct object *object = object_at(index);
    const struct observer *observer = &observers[object->observer];
    object->observer = OBSERVER_NONE;
    if (observer->ending != NULL) {
        observer->ending(thread, index);
    }
    const uintptr_t address = object->address;
    const size_t size = object->size;

    lines_lock_range(thread, address, size);
    if (logged) {
        log_end_of_life(thread, object, index, stack, STEP_UNWATCH, flags);
    }
    index_remove(index);
    logged_objects -= (object->state & OBJECT_IS_SILENT) == 0;
    object->state = 0;
    lines_unlock(thread);

    pool_free(&object_pool, sizeof *object, index);
    guard_unpin(address, size);
    alias_object_removed(address, size);
}

void registry_unwatch(struct thread *thread, uint32_t object, uint32_t stack, uint32_t flags)
{
    drop(thread, object, stack, flags, true);
}

void registry_mark_freed(struct thread *thread, uint32_t index, uint32_t stack)
{
    struct object *object = object_at(index);
    lines_lock_range(thread, object->address, object->size);
    log_end_of_life(thread, object, index, stack, STEP_UNWATCH, OBJECT_FREED);
    object->state |= OBJECT_IS_FREED;
    lines_unlock(thread);
}

static void collect(void *found, uint32_t object)
{
    uint32_t *slot = buffer_extend(found, sizeof *slot);
    if (slot != NULL) {
        *slot = object;
    }
}

size_t registry_find(uintptr_t start, size_t size, struct buffer *found)
{
    found->size = 0;
    index_visit(start, size, collect, found);
    return found->size / sizeof(uint32_t);
}

void registry_unmapping(struct thread *thread, uintptr_t start, uintptr_t end, uint32_t stack)
{
    static struct buffer found;
    const size_t count = registry_find(start, end - start, &found);
    for (size_t i = 0; i < count; i++) {
        const uint32_t index = ((const uint32_t *)found.bytes)[i];
        const struct object *object = object_at(index);
        /* An observer may have ended it along with an earlier one. */
        if ((object->state & OBJECT_IS_LIVE) != 0 && object->address >= start && object_end(object) <= end) {
            registry_unwatch(thread, index, stack, 0);
        }
    }
}

static bool is_logged(const struct object *object)
{
    return (object->state & (OBJECT_IS_LIVE | OBJECT_IS_SILENT | OBJECT_IS_FREED)) == OBJECT_IS_LIVE;
}

void registry_log_all(struct thread *thread, enum object_step step, uint32_t stack, struct buffer *records)
{
    /* Opening many pages one by one would split their mappings. */
    if (logged_objects > FEW_OBJECTS) {
        guard_open_range(thread, 0, USER_ADDRESS_END);
    }
    for (uint32_t index = 1; index <= object_pool.last; index++) {
        const struct object *object = object_at(index);
        if (!is_logged(object)) {
            continue;
        }
        lines_lock_range(thread, object->address, (object->state & OBJECT_IS_SHARED) != 0 ? object->size : 0);
        struct object_record *record = record_object(thread, object, step, stack, 0);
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
