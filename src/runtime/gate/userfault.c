#include "runtime/gate/userfault.h"

#include "runtime/core/lock.h"
#include "runtime/core/maps.h"
#include "runtime/core/runtime.h"
#include "runtime/core/safe_memory.h"
#include "runtime/gate/calls.h"
#include "runtime/gate/gate.h"
#include "runtime/objects/index.h"
#include "runtime/objects/registry.h"
#include "runtime/unwind/stacks.h"

#include <linux/ioctl.h>
#include <linux/userfaultfd.h>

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

static void end_watches(struct thread *thread, uintptr_t start, uintptr_t end)
{
    static struct buffer found;
    for (size_t i = registry_find(start, end - start, &found); i-- > 0;) {
        const uint32_t index = ((const uint32_t *)found.bytes)[i];
        if ((object_at(index)->state & OBJECT_IS_LIVE) != 0) {
            report(GAP_NOT_ARMED, "An object's watch ended when the program put its memory under userfaultfd, "
                                  "where the tracer could deadlock with the program's handler.");
            registry_unwatch(thread, index, stack_capture(thread, thread->regs.rip - SYSCALL_SIZE)->id, 0);
        }
    }
}

int64_t on_ioctl(struct thread *thread, const struct syscall_call *call)
{
    const uint32_t request = (uint32_t)call->args[1];
    struct uffdio_range range;
    if (likely(request != UFFDIO_REGISTER && request != UFFDIO_UNREGISTER) ||
        safe_read(&range, call->args[2], sizeof range) != sizeof range) {
        return call_as_given(call);
    }
    const uintptr_t end = range_end(range.start, range.len);
    runtime_lock();
    if (request == UFFDIO_REGISTER) {
        /* First, while their last contents can be read. */
        end_watches(thread, range.start, end);
    }
    const int64_t result = call_regardless(call);
    if (result == 0) {
        userfault_forget(range.start, end);
    }
    if (result == 0 && request == UFFDIO_REGISTER) {
        add_range(range.start, end);
    }
    runtime_unlock();
    return result;
}
