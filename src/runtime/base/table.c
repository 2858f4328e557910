#include "runtime/base/table.h"

#include "kernel/constants.h"
#include "runtime/base/lock.h"
#include "runtime/base/memory.h"

enum { FIRST_SLOTS = 128 };

static void insert(struct table_array *array, uint64_t key, void *value)
{
    struct table_slot *slot = table_slot_for(array, key);
    slot->value = value;
    if (slot->key == 0) {
        slot->key = key;
        array->used++;
    }
}

static struct table_array *grown(const struct table_array *old)
{
    const uint64_t slots = old != NULL ? (old->mask + 1) * 4 : FIRST_SLOTS;
    const size_t size = sizeof(struct table_array) + slots * sizeof(struct table_slot);
    struct table_array *array = memory_take(size);
    if (array == NULL) {
        return NULL;
    }
    /* Every page is about to be read and then written, which would be two faults for each. */
    if (size >= 4 * PAGE_BYTES) {
        SYS(madvise, page_floor((uintptr_t)array), size, KERNEL_MADV_POPULATE_WRITE);
    }
    array->mask = slots - 1;
    for (uint64_t i = 0; old != NULL && i <= old->mask; i++) {
        if (old->slots[i].value != NULL) {
            insert(array, old->slots[i].key, old->slots[i].value);
        }
    }
    return array;
}

bool table_put(struct table *table, uint64_t key, void *value)
{
    leaf_lock();
    struct table_array *array = table->array;
    if (array == NULL || array->used * 2 > array->mask) {
        array = grown(array);
    }
    if (array != NULL) {
        insert(array, key, value);
        table->array = array;
    }
    leaf_unlock();
    return array != NULL;
}

void table_remove_range(struct table *table, uint64_t first, uint64_t end)
{
    leaf_lock();
    struct table_array *array = table->array;
    for (uint64_t i = 0; array != NULL && i <= array->mask; i++) {
        if (array->slots[i].key >= first && array->slots[i].key < end && array->slots[i].value != NULL) {
            array->slots[i].value = NULL;
        }
    }
    leaf_unlock();
}
