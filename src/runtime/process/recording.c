#include "runtime/process/recording.h"

#include "format/output_name.h"
#include "runtime/base/lock.h"
#include "runtime/base/text.h"
#include "runtime/calls/escapes.h"
#include "runtime/guard/guard.h"
#include "runtime/guard/heap_map.h"
#include "runtime/guard/views.h"
#include "runtime/log/file.h"
#include "runtime/modules/libc.h"
#include "runtime/modules/notes.h"
#include "runtime/modules/records.h"
#include "runtime/process/api.h"
#include "runtime/process/plans.h"
#include "runtime/process/process.h"
#include "runtime/sync/system_calls.h"
#include "runtime/unwind/stacks.h"
#include "runtime/watch/allocator.h"

#include <limits.h>

/* The trace that a bare preload has yet to create. */
static const char *output_path;

static void choose_guard(struct trace_header *trace)
{
    enum trace_backend backend = trace->config.backend;
    if (!guard_start(&backend)) {
        report(NOTICE_BACKEND_FALLBACK, "A process could not get a protection key, so it used the mprotect backend.");
    } else {
        trace->config.backend = backend;
    }
}

void recording_start(struct thread *thread, struct trace_header *trace)
{
    runtime.trace = trace;
    runtime.options = trace->config.options;
    runtime.depth = (uint32_t)min_u64(runtime_has(OPTION_COUNT) ? 1 : trace->config.depth, TRACE_MAX_DEPTH);
    runtime.space = ++trace->last_space;
    runtime.ended = false;
    choose_guard(trace);
    heap_map_start();
    sync_calls_start();
    process_join(thread->process);
    /* Whoever changes these from now on sends this process the control signal. */
    runtime.pause_requests = trace->pause_requests;
    runtime.paused = trace->paused != 0;
    runtime_refresh();
}

void recording_defer(const char *path)
{
    output_path = path;
}

static bool any_module_is_annotated(void)
{
    const struct module *module = modules_first();
    while (module != NULL && !module->is_annotated) {
        module = module->next;
    }
    return module != NULL;
}

static void create_trace(struct thread *thread)
{
    LARGE_STATIC static char path[PATH_MAX + 1];
    char pid[sizeof "4294967295"];
    text_format(pid, sizeof pid, "%u", (unsigned)SYS(getpid));
    output_name_expand(path, sizeof path, output_path, pid);
    struct trace_header *trace = trace_file_create(path);
    output_path = NULL;
    if (trace != NULL) {
        recording_start(thread, trace);
        guard_open(thread);
    }
}

void recording_add_modules(struct thread *thread)
{
    runtime_lock();
    if (output_path != NULL && any_module_is_annotated()) {
        create_trace(thread);
    }
    /* New modules are the last in the list. */
    struct module *first_new = NULL;
    for (struct module *module = modules_first(); module != NULL && runtime.trace != NULL; module = module->next) {
        if (module->meta == NULL) {
            first_new = first_new != NULL ? first_new : module;
            module_announce(thread, module);
            if (module->is_annotated) {
                notes_set_hook(module, api_enter);
            }
            plan_request(module);
        }
    }
    runtime_unlock();
    for (struct module *module = first_new; module != NULL; module = module->next) {
        libc_identify(module, plan_await_description(module));
    }
    runtime_lock();
    for (const struct module *module = first_new; module != NULL; module = module->next) {
        stacks_forget_code(module->start, module->end);
        escapes_module_added(module);
        allocator_module_added(module);
    }
    if (runtime.trace != NULL) {
        allocator_start(thread);
    }
    runtime_unlock();
    for (struct module *module = first_new; module != NULL; module = module->next) {
        plan_apply(thread, module);
    }
}

void recording_withdraw_module(struct module *module)
{
    plan_withdraw(module);
    if (module->is_annotated) {
        notes_set_hook(module, NULL);
    }
    module->meta = NULL;
    module->plan = NULL;
    module->description = NULL;
    module->frame_index.description = NULL;
}
