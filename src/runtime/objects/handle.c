#include "runtime/objects/handle.h"

#include "runtime/objects/registry.h"

/* No record names a hidden watch, so its id only has to differ from those of objects. */
#define HIDDEN_ID_BIT 0x80000000U

void handle_drop(struct thread *thread, struct handle *handle, uint32_t stack)
{
    const struct handle dropped = *handle;
    *handle = (struct handle){0};
    if (handle_is_live(dropped)) {
        registry_unwatch(thread, dropped.index, stack, 0);
    }
}

struct object hidden_watch_at(uintptr_t address, enum observer_kind observer, uint32_t cookie)
{
    static uint32_t last_id;
    return (struct object){.address = address,
                           .size = sizeof(uintptr_t),
                           .id = ++last_id | HIDDEN_ID_BIT,
                           .state = OBJECT_IS_HIDDEN,
                           .observer = observer,
                           .cookie = cookie};
}
