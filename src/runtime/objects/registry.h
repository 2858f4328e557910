/* The lives of objects. Everything here needs the runtime lock and an open guard. Objects go by their pool index. */
#ifndef ICHNAEA_RUNTIME_OBJECTS_REGISTRY_H
#define ICHNAEA_RUNTIME_OBJECTS_REGISTRY_H

#include "runtime/core/thread.h"
#include "runtime/objects/object.h"

/* Starts to watch a copy of `wanted`, of which `state` may say OBJECT_IS_SILENT; only then is `id` kept.
 * Returns the object, or a negative errno. */
int64_t registry_watch(struct thread *thread, const struct object *wanted, uint32_t stack);

/* The same for an object that the user named, who is told if that fails. Returns 0 then. */
uint32_t registry_watch_or_report(struct thread *thread, const struct object *wanted, uint32_t stack);

/* `flags` is a set of enum object_flag for the record. */
void registry_unwatch(struct thread *thread, uint32_t object, uint32_t stack, uint32_t flags);

/* Ends the object's life, but goes on logging accesses to it, as freed, until it is unwatched. */
void registry_mark_freed(struct thread *thread, uint32_t index, uint32_t stack);

/* The objects that overlap a range, as uint32_t in `found`, which is emptied first. Returns how many. */
size_t registry_find(uintptr_t start, size_t size, struct buffer *found);

/* The memory is about to go away: ends the objects that lie wholly in it. */
void registry_unmapping(struct thread *thread, uintptr_t start, uintptr_t end, uint32_t stack);

/* Logs a step for every object, under lines_lock_all. If `records` is given, it gains a pointer to each record. */
void registry_log_all(struct thread *thread, enum object_step step, uint32_t stack, struct buffer *records);

/* This space has begun (+1) or ceased (-1) to hold its shared objects, as at fork and exit. */
void registry_count_holder(int change);

/* Drops every object without a record. */
void registry_clear(struct thread *thread);

/* Needs no lock. Counts the objects that are not silent. */
size_t registry_count(void);

/* Needs no lock. Changes whenever an object is added. */
uint64_t registry_generation(void);

#endif
