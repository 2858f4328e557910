/* Parts of the runtime that need to hear about an object of theirs, such as a pointer that is being followed. */
#ifndef ICHNAEA_RUNTIME_OBJECTS_OBSERVERS_H
#define ICHNAEA_RUNTIME_OBJECTS_OBSERVERS_H

#include "runtime/base/thread.h"

enum observer_kind {
    OBSERVER_NONE = 0,
    OBSERVER_POINTER,
    OBSERVER_IN_FRAME,
    OBSERVER_RETURN_ADDRESS,
    OBSERVER_LINKER,
    OBSERVER_SYNC_WORD,
    OBSERVER_KINDS
};

struct access;

/* Each function may be NULL, and runs with the guard open. All but the first have the runtime lock. */
struct observer {
    /* During an access, under its line locks. It says whether `touched` is to be called. */
    bool (*accessed)(struct thread *thread, const struct access *access);
    /* Right after an access, before the program goes on. `use` is a set of enum span_use. */
    void (*touched)(struct thread *thread, uint32_t object, unsigned use);
    /* Before the object is dropped, for whatever reason. */
    void (*ending)(struct thread *thread, uint32_t object);
};

/* Filled in by main/. */
struct object_hooks {
    struct observer observers[OBSERVER_KINDS];
    /* An object is about to be added there. Runs under the runtime lock. */
    void (*adding)(uintptr_t start, size_t size);
    /* The instruction in hand is about to touch the range, on a thread that has objects in its frames. Runs with the
     * guard open and no line lock. */
    void (*touching_frames)(struct thread *thread, uintptr_t start, size_t size);
    /* The same on a thread whose `returns.is_check_due`, with the guard closed. */
    void (*touching_locals)(struct thread *thread);
};

extern struct object_hooks object_hooks;

#endif
