/* Holding on to an object that may end without notice. Changes need the runtime lock and an open guard. */
#ifndef ICHNAEA_RUNTIME_OBJECTS_HANDLE_H
#define ICHNAEA_RUNTIME_OBJECTS_HANDLE_H

#include "runtime/objects/object.h"
#include "runtime/objects/observers.h"

struct handle {
    uint32_t index; /* 0 for none */
    uint32_t id;
};

static inline struct handle handle_of(int64_t index)
{
    return index > 0 ? (struct handle){(uint32_t)index, object_at((uint32_t)index)->id} : (struct handle){0};
}

static inline bool handle_is_live(struct handle handle)
{
    return handle.index != 0 && (object_at(handle.index)->state & OBJECT_IS_LIVE) != 0 &&
           object_at(handle.index)->id == handle.id;
}

/* Ends the object if it is still there, and empties the handle. */
void handle_drop(struct thread *thread, struct handle *handle, uint32_t stack);

/* Describes a hidden watch: a word of the program's that is watched only so that an observer hears of its use. */
struct object hidden_watch_at(uintptr_t address, enum observer_kind observer, uint32_t cookie);

#endif
