/* Writing the records that describe objects. The caller holds the line locks, with the guard open. */
#ifndef ICHNAEA_RUNTIME_OBJECTS_OBJECT_RECORDS_H
#define ICHNAEA_RUNTIME_OBJECTS_OBJECT_RECORDS_H

#include "format/records.h"
#include "runtime/base/runtime.h"
#include "runtime/base/thread.h"
#include "runtime/objects/object.h"

/* Returns the record, or NULL if none was written. */
struct object_record *record_object(struct thread *thread, const struct object *object, enum object_step step,
                                    uint32_t stack, uint32_t flags);

/* Whether a ring's present chunk has yet to describe the object. */
bool record_needs_restating(const struct thread *thread, const struct object *object);

/* Describes the object again, without its contents, in room that the caller has reserved. */
void record_restate(struct thread *thread, const struct object *object, uint64_t time);

static inline bool records_keep_values(void)
{
    return !runtime_has(OPTION_NO_VALUES | OPTION_COUNT);
}

#endif
