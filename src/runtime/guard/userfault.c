#include "runtime/guard/userfault.h"

#include "runtime/base/assertions.h"
#include "runtime/base/lock.h"
#include "runtime/base/maps.h"
#include "runtime/base/memory.h"

static struct buffer registered;

static size_t range_count(void)
{
    return registered.size / sizeof(struct range);
}

static struct range *range_at(size_t index)
{
    return (struct range *)registered.bytes + index;
}

static void add_range(uintptr_t start, uintptr_t end)
{
    struct range *range = start < end ? buffer_extend(&registered, sizeof *range) : NULL;
    if (range != NULL) {
        *range = (struct range){start, end};
    }
}

void userfault_forget(uintptr_t start, uintptr_t end)
{
    if (likely(registered.size == 0) || start >= end) {
        return;
    }
    runtime_lock();
    for (size_t i = range_count(); i-- > 0;) {
        const struct range old = *range_at(i);
        if (old.start < end && old.end > start) {
            *range_at(i) = *range_at(range_count() - 1);
            registered.size -= sizeof old;
            add_range(old.start, start);
            add_range(end, old.end);
        }
    }
    runtime_unlock();
}

bool userfault_overlaps(uintptr_t start, uintptr_t end)
{
    ASSERT(runtime_lock_is_held());
    for (size_t i = range_count(); i-- > 0;) {
        const struct range range = *range_at(i);
        if (range.start >= end || range.end <= start) {
            continue;
        }
        /* A registration also ends with its descriptor, and mostly at fork. */
        if ((maps_traits(start, end) & MAPPING_USERFAULT) != 0) {
            return true;
        }
        if ((maps_traits(range.start, range.end) & MAPPING_USERFAULT) == 0) {
            userfault_forget(range.start, range.end);
        }
        break;
    }
    return false;
}

void userfault_register(uintptr_t start, uintptr_t end)
{
    ASSERT(runtime_lock_is_held());
    userfault_forget(start, end);
    add_range(start, end);
}
