/* The ioctls that put memory under userfaultfd, where it is not watched (guard/userfault.h). */
#include "runtime/guard/userfault.h"
#include "runtime/base/lock.h"
#include "runtime/base/runtime.h"
#include "runtime/gate/calls.h"
#include "runtime/gate/terminal.h"
#include "runtime/guard/guard.h"
#include "runtime/guard/program_memory.h"
#include "runtime/objects/registry.h"
#include "runtime/unwind/stacks.h"

#include <linux/ioctl.h>
#include <linux/userfaultfd.h>

static void end_watches(struct thread *thread, uintptr_t start, uintptr_t end)
{
    FOR_EACH_OBJECT (index, start, end - start) {
        report(GAP_NOT_ARMED, "Ichnaea stopped watching an object when the program put its memory under userfaultfd, "
                              "because watching it could deadlock with the program's fault handler.");
        registry_unwatch(thread, index, stack_capture(thread, thread->regs.rip - SYSCALL_SIZE)->id, 0);
    }
}

int64_t on_ioctl(struct thread *thread, const struct syscall_call *call)
{
    const uint32_t request = (uint32_t)call->args[1];
    struct uffdio_range range;
    if (likely(request != UFFDIO_REGISTER && request != UFFDIO_UNREGISTER) ||
        program_read(&range, call->args[2], sizeof range) != sizeof range) {
        const int64_t result = call_as_given(call);
        terminal_note_ioctl(thread, call, result);
        return result;
    }
    const uintptr_t end = range_end(range.start, range.len);
    runtime_lock();
    if (request == UFFDIO_REGISTER) {
        guard_void_offers();
        /* First, while their last contents can be read. */
        end_watches(thread, range.start, end);
    }
    const int64_t result = call_regardless(call);
    if (result == 0) {
        (request == UFFDIO_REGISTER ? userfault_register : userfault_forget)(range.start, end);
    }
    runtime_unlock();
    return result;
}
