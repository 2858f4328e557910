#include "runtime/gate/loading.h"

#include "runtime/base/lock.h"
#include "runtime/base/text.h"
#include "runtime/gate/calls.h"
#include "runtime/gate/in_place.h"
#include "runtime/gate/terminal.h"
#include "runtime/guard/program_memory.h"
#include "runtime/modules/discovery.h"
#include "runtime/process/plans.h"
#include "runtime/process/recording.h"
#include "runtime/unwind/stacks.h"
#include "runtime/watch/addresses.h"

#include <limits.h>
#include <sys/mman.h>

/* The linker's own lock lets one thread load at a time. */
LARGE_STATIC static char opened_path[PATH_MAX];

bool loading_is_caller(const struct thread *thread)
{
    const struct module *module = module_at(thread->regs.rip);
    return module != NULL && module->is_linker && module->libc != LIBC_MUSL;
}

/* musl and a static glibc load libraries with the same instructions that make the program's own calls. */
static bool may_be_loading(const struct thread *thread)
{
    const struct module *module = module_at(thread->regs.rip);
    return module != NULL && (module->is_linker || module_is_static(module));
}

int64_t on_open(struct thread *thread, const struct syscall_call *call)
{
    const int64_t result = call_as_given(call);
    const uintptr_t given = call->args[call->number == SYS_openat];
    if (result >= 0) {
        in_place_note_open(thread, (int)result, given);
    } else {
        terminal_note_open(call, result);
    }
    if (result >= 0 && loading_is_caller(thread)) {
        char path[PATH_MAX];
        program_read_string(path, given, sizeof path);
        const char *own = text_after(path, "/proc/self/");
        if (own != NULL) {
            text_format(opened_path, sizeof opened_path, "/proc/%u/%s", thread->process->pid, own);
        } else {
            text_format(opened_path, sizeof opened_path, "%s", path);
        }
    }
    return result;
}

void loading_note_mapping(struct thread *thread, const struct syscall_call *call, uintptr_t start)
{
    const uint64_t flags = call->args[3];
    if ((flags & MAP_ANONYMOUS) != 0 || thread->loading != 0 || !may_be_loading(thread)) {
        return;
    }
    /* glibc has a flag of its own. musl maps the whole file privately, and then its later segments over that. */
    if ((flags & MAP_DENYWRITE) != 0) {
        thread->loading = call->args[5] == 0 ? start : 0;
    } else if (flags == MAP_PRIVATE && call->args[5] == 0 && module_at(thread->regs.rip)->is_linker) {
        thread->file_mapped = (struct range){start, start + call->args[1]};
    } else if (flags == (MAP_PRIVATE | MAP_FIXED) && range_holds(thread->file_mapped, start - 1)) {
        thread->loading = thread->file_mapped.start;
    }
}

void loading_forget(void)
{
    opened_path[0] = '\0';
}

/* For a library that was opened just before we attached, or by code that opens other files too. */
static void name_descriptor(unsigned descriptor)
{
    char link[sizeof "/proc/thread-self/fd/4294967295"];
    text_format(link, sizeof link, "/proc/thread-self/fd/%u", descriptor);
    const int64_t length = SYS(readlink, link, opened_path, sizeof opened_path - 1);
    opened_path[length > 0 ? length : 0] = '\0';
}

/* The linker closes a library once it has mapped all of it, and before it relocates it. */
int64_t on_close(struct thread *thread, const struct syscall_call *call)
{
    in_place_note_close((int)call->args[0]);
    thread->file_mapped = (struct range){0};
    if (unlikely(thread->loading != 0) && may_be_loading(thread)) {
        if (opened_path[0] == '\0' || !loading_is_caller(thread)) {
            name_descriptor((unsigned)call->args[0]);
        }
        runtime_lock();
        module_add_library(thread->loading, opened_path);
        runtime_unlock();
        thread->loading = 0;
        recording_add_modules(thread);
        addresses_mapped(thread, 0, USER_ADDRESS_END);
    }
    return call_as_given(call);
}

static struct module *first_module_in(uintptr_t start, uintptr_t end)
{
    struct module *module = modules_first();
    while (module != NULL && (module->start < start || module->end > end)) {
        module = module->next;
    }
    return module;
}

bool loading_overlaps_module(uintptr_t start, uintptr_t end)
{
    const struct module *module = modules_first();
    while (module != NULL && (module->start >= end || module->end <= start)) {
        module = module->next;
    }
    return module != NULL;
}

void loading_unmapping(uintptr_t start, uintptr_t end)
{
    for (struct module *module = first_module_in(start, end); module != NULL; module = first_module_in(start, end)) {
        plan_withdraw(module);
        module_remove(module);
        stacks_forget_code(module->start, module->end);
    }
}
