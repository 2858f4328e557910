#include "runtime/sync/order.h"

#include "runtime/objects/index.h"
#include "runtime/objects/object.h"

struct search {
    uintptr_t address;
    struct object_place place;
};

static void note_object(void *context, uint32_t index)
{
    struct search *search = context;
    const struct object *object = object_at(index);
    if ((object->state & ~(OBJECT_IS_SHARED | OBJECT_IS_SPECIAL)) == OBJECT_IS_LIVE) {
        search->place = (struct object_place){object->id, (uint32_t)(search->address - object->address)};
    }
}

struct object_place order_find_object(uintptr_t address)
{
    struct search search = {.address = address};
    index_visit(address, 1, note_object, &search);
    return search.place;
}

/* Memory takes the locks that an access to it would. */
static struct line_set lines_of(const struct sync_operand *operand)
{
    if (!primitive_is_in_memory(operand->primitive)) {
        return (struct line_set){.shared = UINT64_C(1) << hash_mix(0, operand->key) % TRACE_SHARED_LOCKS};
    }
    return (struct line_set){.own = UINT64_C(1) << line_lock_number(operand->address),
                             .shared = UINT64_C(1) << (operand->address >> LINE_SHIFT) % TRACE_SHARED_LOCKS};
}

struct object_place order_log(struct thread *thread, struct sync_operand operand, enum sync_operation operation,
                              uint32_t stack)
{
    operand.operation = (uint8_t)operation;
    if (!runtime_is_recording()) {
        return (struct object_place){0};
    }
    const bool is_in_memory = primitive_is_in_memory(operand.primitive);
    if (is_in_memory && (operand.key & SYNC_KEY_HASHED) == 0) {
        return order_log_private(thread, operand, stack);
    }
    lines_lock(thread, lines_of(&operand));
    const uint64_t time = lines_now(thread);
    const struct object_place place = is_in_memory ? order_find_object(operand.address) : (struct object_place){0};
    lines_unlock(thread);
    operand.object = place.id;
    operand.offset = place.offset;
    log_sync(thread, &operand, stack, time);
    return place;
}
