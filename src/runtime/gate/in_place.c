#include "runtime/gate/in_place.h"

#include "runtime/base/lock.h"
#include "runtime/base/runtime.h"
#include "runtime/base/text.h"
#include "runtime/gate/reach.h"
#include "runtime/guard/program_memory.h"
#include "runtime/guard/stop.h"
#include "runtime/objects/registry.h"
#include "runtime/process/remote.h"

/* Each is one more than a descriptor, or 0. */
static _Atomic uint32_t memory_files[8];

/* Counts the objects on the pages that the thread has open, and copies the name of the first. */
static size_t name_exposed(const struct thread *thread, char *name, size_t room)
{
    const struct range *runs = (const struct range *)thread->guard.opened_pages.bytes;
    size_t count = 0;
    for (size_t i = 0; i < thread->guard.opened_pages.size / sizeof *runs && count < 2; i++) {
        FOR_EACH_OBJECT (index, runs[i].start, runs[i].end - runs[i].start) {
            if ((object_at(index)->state & OBJECT_IS_HIDDEN) != 0) {
                continue;
            }
            if (count == 0) {
                text_format(name, room, "'%s'", object_name(object_at(index)));
            }
            count += count == 0 || !text_contains(name, object_name(object_at(index)));
        }
    }
    return count;
}

void in_place_limit_stop(struct thread *thread, const struct syscall_call *call, bool is_described)
{
    char object[40] = "a watched page";
    char name[40];
    char excuse[sizeof thread->guard.stop.excuse];
    runtime_lock();
    const size_t count = name_exposed(thread, object, sizeof object);
    runtime_unlock();
    reach_name_call(name, sizeof name, call);
    text_format(excuse, sizeof excuse, "Accesses to %s%s may be missing: thread %u kept it unprotected in %s, %s",
                object, count > 1 ? " and more" : "", thread->tid, name,
                is_described ? "which needs its real address" : "which Ichnaea cannot redirect");
    stop_limit(thread, excuse);
}

static void detach_other(const struct thread *thread, uint32_t tid)
{
    if (tid != 0 && runtime.trace != NULL && runtime.trace->config.backend == BACKEND_MPROTECT &&
        SYS(tgkill, thread->process->pid, tid, 0) != 0 && !remote_detach(thread, tid)) {
        report(NOTICE_BEHAVIOUR, "The program opened /proc/PID/mem of a process that Ichnaea could not detach from, so "
                                 "watched pages may have seemed empty there, and writes to them may be lost.");
    }
}

void in_place_note_open(struct thread *thread, int descriptor, uintptr_t path)
{
    char text[48];
    const char *rest = text_after(program_read_string(text, path, sizeof text), "/proc/");
    if (rest == NULL || strlen(rest) < sizeof "/mem" || !text_equal(rest + strlen(rest) - strlen("/mem"), "/mem")) {
        return;
    }
    detach_other(thread, (uint32_t)text_number(&rest, 10));
    uint32_t unused = 0;
    for (size_t i = 0; i < COUNT_OF(memory_files); i++, unused = 0) {
        if (atomic_compare_exchange_strong(&memory_files[i], &unused, (uint32_t)descriptor + 1)) {
            return;
        }
    }
}

static _Atomic uint32_t *find_memory_file(int descriptor)
{
    for (size_t i = 0; i < COUNT_OF(memory_files) && descriptor >= 0; i++) {
        if (memory_files[i] == (uint32_t)descriptor + 1) {
            return &memory_files[i];
        }
    }
    return NULL;
}

void in_place_note_close(int descriptor)
{
    _Atomic uint32_t *slot = find_memory_file(descriptor);
    if (slot != NULL) {
        *slot = 0;
    }
}

bool in_place_is_needed(const struct syscall_call *call)
{
    switch (call->number) {
    case SYS_io_cancel:
        return true;
    case SYS_read:
    case SYS_write:
    case SYS_pread64:
    case SYS_pwrite64:
    case SYS_readv:
    case SYS_writev:
    case SYS_preadv:
    case SYS_pwritev:
    case SYS_preadv2:
    case SYS_pwritev2:
        return find_memory_file((int)call->args[0]) != NULL;
    default:
        return false;
    }
}
