#include "runtime/process/api.h"

#include "runtime/base/lock.h"
#include "runtime/base/module.h"
#include "runtime/base/runtime.h"
#include "runtime/guard/program_memory.h"
#include "runtime/guard/views.h"
#include "runtime/log/log.h"
#include "runtime/objects/classes.h"
#include "runtime/objects/registry.h"
#include "runtime/process/control.h"
#include "runtime/unwind/stacks.h"
#include "runtime/watch/caller.h"
#include "runtime/watch/frames.h"
#include "runtime/watch/pointers.h"
#include "runtime/watch/pools.h"

#include <string.h>

#define LONGEST_TEXT 256U

/* The numbers that ichnaea.h compiles into programs. Including it would make the runtime an annotated module. */
enum request_number {
    REQUEST_REGISTER = 1,
    REQUEST_UNREGISTER = 2,
    REQUEST_MARK = 3,
    REQUEST_PAUSE = 4,
    REQUEST_RESUME = 5,
    REQUEST_MARK_PTR = 6,
    REQUEST_ALLOCATOR = 7,
    REQUEST_LOCAL = 8,
};

struct request {
    uintptr_t address;
    size_t size;
    uintptr_t name;
    uintptr_t type;
    uintptr_t caller;
};

/* Cuts off what does not fit. 0 or a negative errno. */
static int read_text(char out[static LONGEST_TEXT], uintptr_t text)
{
    const size_t size = program_read(out, text, program_string_size(text, LONGEST_TEXT));
    if (size == 0 || (size < LONGEST_TEXT && out[size - 1] != '\0')) {
        return text == 0 ? -EINVAL : -EFAULT;
    }
    out[size - 1] = '\0';
    return 0;
}

static uint32_t callers_stack(struct thread *thread)
{
    return stack_capture(thread, (uintptr_t)api_enter)->id;
}

/* The newest object that an annotation has started at the address, of that class if one is given; or 0. */
static uint32_t find_annotated(uintptr_t address, const struct class_meta *class)
{
    uint32_t newest = 0;
    FOR_EACH_OBJECT (index, address, 1) {
        const struct object *object = object_at(index);
        if (object->address == address && (object->state & (OBJECT_IS_HIDDEN | OBJECT_IS_FREED)) == 0 &&
            (object->class->origin == ORIGIN_REGISTERED || object->class->origin == ORIGIN_LOCAL) &&
            (class == NULL || object->class == class) && (newest == 0 || object->id > object_at(newest)->id)) {
            newest = index;
        }
    }
    return newest;
}

static int register_object(struct thread *thread, const struct request *request, enum class_origin origin)
{
    char name[LONGEST_TEXT];
    char type[LONGEST_TEXT];
    type[0] = '\0';
    int failure = read_text(name, request->name);
    if (failure == 0 && request->type != 0) {
        failure = read_text(type, request->type);
    }
    if (failure != 0 || request->address == 0 || request->size == 0 || request->size > OBJECT_MAX_SIZE) {
        return failure != 0 ? failure : -EINVAL;
    }
    const uint32_t stack = callers_stack(thread);
    runtime_lock();
    const struct object wanted = {.address = request->address,
                                  .size = (uint32_t)request->size,
                                  .class =
                                      class_intern(origin, FRAME_MODULE(module_frame(request->caller)), name, type)};
    const uint32_t earlier = find_annotated(wanted.address, wanted.class);
    if (earlier != 0) {
        registry_unwatch(thread, earlier, stack, 0);
    }
    const int64_t result = frames_watch(thread, &wanted, stack, (uintptr_t)api_enter);
    runtime_unlock();
    if (result == -ENOMEM) {
        report(GAP_NOT_ARMED, "'%s' was never watched: the process has run out of memory or mappings.", name);
    }
    return result < 0 ? (int)result : 0;
}

static int unregister_object(struct thread *thread, uintptr_t address)
{
    const uint32_t stack = callers_stack(thread);
    runtime_lock();
    const uint32_t object = find_annotated(address, NULL);
    if (object != 0) {
        registry_unwatch(thread, object, stack, 0);
    }
    runtime_unlock();
    return object != 0 ? 0 : -ENOENT;
}

static int mark_pointer(struct thread *thread, const struct request *request)
{
    char name[LONGEST_TEXT];
    const int failure = read_text(name, request->name);
    if (failure != 0) {
        return failure;
    }
    const struct plan_item item = {.kind = PLAN_POINTER, .flags = PLAN_WHOLE_BLOCK, .size = request->size, .count = 1};
    runtime_lock();
    const struct class_meta *class =
        class_intern(ORIGIN_MARKED_POINTER, FRAME_MODULE(module_frame(request->caller)), name, "");
    const int64_t result = pointers_follow(thread, request->address, &item, class, (uintptr_t)api_enter);
    runtime_unlock();
    return result < 0 ? (int)result : 0;
}

static int mark_allocator(struct thread *thread, const struct request *request)
{
    char type[LONGEST_TEXT];
    const int failure = read_text(type, request->type);
    if (failure != 0) {
        return failure;
    }
    runtime_lock();
    const struct class_meta *class = class_intern(ORIGIN_ALLOC, FRAME_MODULE(module_frame(request->caller)), "", type);
    runtime_unlock();
    return pools_enter(thread, (uintptr_t)api_enter, request->size, class);
}

static int mark(struct thread *thread, uintptr_t text)
{
    char label[LONGEST_TEXT];
    const int failure = read_text(label, text);
    if (failure != 0 || runtime.ended) {
        return failure;
    }
    const size_t size = strlen(label) + 1;
    const uint32_t stack = callers_stack(thread);
    struct mark_record *record = log_begin(thread, RECORD_MARK, sizeof *record + size, stack, log_now(thread));
    if (record == NULL) {
        return -ENOSPC;
    }
    memcpy(record->label, label, size);
    log_end(thread, record);
    return 0;
}

static int serve(struct thread *thread, enum request_number number, const struct request *request)
{
    switch (number) {
    case REQUEST_REGISTER:
        return register_object(thread, request, ORIGIN_REGISTERED);
    case REQUEST_LOCAL:
        return register_object(thread, request, ORIGIN_LOCAL);
    case REQUEST_UNREGISTER:
        return unregister_object(thread, request->address);
    case REQUEST_MARK_PTR:
        return mark_pointer(thread, request);
    case REQUEST_ALLOCATOR:
        return mark_allocator(thread, request);
    case REQUEST_MARK:
        return mark(thread, request->name);
    case REQUEST_PAUSE:
        runtime.trace->paused = 1;
        control_pause(thread);
        return 0;
    case REQUEST_RESUME:
        runtime.trace->paused = 0;
        control_resume(thread);
        return 0;
    default:
        report(GAP_NOT_ARMED, "The program has an annotation that this release does not know; upgrade Ichnaea.");
        return -ENOSYS;
    }
}

void api_run(struct thread *thread, struct site *site)
{
    (void)site;
    uint64_t *gpr = thread->regs.gpr;
    struct request request = {.address = gpr[RSI], .size = gpr[RDX], .name = gpr[RCX], .type = gpr[R8]};
    guard_enter(thread);
    program_load(gpr[RSP], &request.caller);
    gpr[RAX] = runtime.trace != NULL ? (uint64_t)serve(thread, (enum request_number)gpr[RDI], &request) : 0;
    return_to_caller(thread);
}
