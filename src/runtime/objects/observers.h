/* Parts of the runtime that need to hear about an object of theirs, such as a pointer that is being followed. */
#ifndef ICHNAEA_RUNTIME_OBJECTS_OBSERVERS_H
#define ICHNAEA_RUNTIME_OBJECTS_OBSERVERS_H

#include "runtime/core/thread.h"

enum observer_kind {
    OBSERVER_NONE = 0,
    OBSERVER_POINTER,
    OBSERVER_IN_FRAME,
    OBSERVER_RETURN_ADDRESS,
    OBSERVER_LINKER,
    OBSERVER_KINDS
};

/* Each function may be NULL, and runs under the runtime lock with the guard open. */
struct observer {
    /* Right after an access, before the program goes on. `use` is a set of enum span_use. */
    void (*touched)(struct thread *thread, uint32_t object, unsigned use);
    /* Before the object is dropped, for whatever reason. */
    void (*ending)(struct thread *thread, uint32_t object);
};

extern const struct observer observers[OBSERVER_KINDS];

#endif
