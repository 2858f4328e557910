/* Writing the records about objects, as the options want them. The caller holds the line locks, with the guard open. */
#ifndef ICHNAEA_RUNTIME_OBJECTS_RECORDS_H
#define ICHNAEA_RUNTIME_OBJECTS_RECORDS_H

#include "runtime/objects/object.h"
#include "runtime/unwind/stacks.h"

/* Returns the record, or NULL if none was written. */
struct object_record *record_object(struct thread *thread, const struct object *object, enum object_step step,
                                    uint32_t stack, uint32_t flags);

struct access {
    const struct object *object;
    uintptr_t start;
    uint32_t size;
    uint32_t kept;         /* how many bytes `old` has, if that is fewer than `size` */
    uint16_t flags;        /* enum access_flag */
    uint16_t via;          /* as in access_record */
    uint64_t time;         /* 0 for now */
    const uint8_t *old;    /* the new bytes are those in memory */
    const uint8_t *loaded; /* or NULL */
    const struct stack *stack;
};

void record_access(struct thread *thread, const struct access *access);

/* Whether a ring's present chunk has yet to describe the object. */
bool record_needs_restating(const struct thread *thread, const struct object *object);

void record_counts_clear(void);

#endif
