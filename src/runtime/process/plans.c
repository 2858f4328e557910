#include "runtime/process/plans.h"

#include "format/writer.h"
#include "runtime/base/lock.h"
#include "runtime/base/runtime.h"
#include "runtime/base/table.h"
#include "runtime/calls/calls.h"
#include "runtime/calls/probes.h"
#include "runtime/log/recorder.h"
#include "runtime/modules/libc.h"
#include "runtime/objects/classes.h"
#include "runtime/objects/registry.h"
#include "runtime/sync/functions.h"
#include "runtime/unwind/stacks.h"
#include "runtime/watch/addresses.h"
#include "runtime/watch/alloc_sites.h"
#include "runtime/watch/allocator_points.h"
#include "runtime/watch/locals.h"
#include "runtime/watch/pointers.h"
#include "runtime/watch/regions.h"
#include "runtime/watch/thread_locals.h"

#include <linux/futex.h>

/* By binding key: the module whose copy of the variable is the live one. */
static struct table bound;

static bool wants_plan(const struct module *module)
{
    /* Some modules cannot be unwound without a plan, so they get one whenever there is a recorder. */
    return module->meta != NULL && !module->is_ours &&
           (runtime_has(OPTION_PLANS) || ((module->is_go || module_needs_description(module)) &&
                                          (runtime.trace->mailbox_owner & FUTEX_TID_MASK) != 0));
}

void plan_request(const struct module *module)
{
    uint32_t unasked = PLAN_UNASKED;
    if (wants_plan(module) && atomic_compare_exchange_strong(&module->meta->plan_state, &unasked, PLAN_WANTED)) {
        recorder_ring();
    }
}

static bool is_live_copy(const struct plan_item *item, struct module *module)
{
    if (item->binding_key == 0) {
        return true;
    }
    const struct module *owner = table_get(&bound, item->binding_key);
    if (owner == NULL) {
        table_put(&bound, item->binding_key, module);
    }
    return owner == NULL || owner == module;
}

static void apply_item(struct thread *thread, const struct module *module, struct plan_item *item)
{
    const uintptr_t address = item->address + module->bias;
    if ((item->flags & PLAN_ABSOLUTE) != 0) {
        addresses_add(thread, module, item);
        return;
    }
    if (item->kind == PLAN_MAPPINGS) {
        addresses_limit_blocks((item->flags & PLAN_IF_HOLDER) != 0);
        alloc_sites_add_all();
    }
    if ((item->flags & PLAN_IF_HOLDER) != 0 &&
        (item->kind != PLAN_OBJECT || !addresses_lie_in(address, address + item->size))) {
        return;
    }
    if ((item->flags & PLAN_THREAD_LOCAL) != 0) {
        thread_locals_add(thread, module, item);
        return;
    }
    switch (item->kind) {
    case PLAN_POINTER:
        allocator_require();
        pointers_follow(thread, address, item, meta_by_id(META_CLASS, item->id), 0);
        break;
    case PLAN_ALLOC:
    case PLAN_TYPE:
        alloc_sites_add(item);
        break;
    case PLAN_OBJECT:
        registry_watch_or_report(thread,
                                 &(struct object){.address = address,
                                                  .size = item->size <= OBJECT_MAX_SIZE ? (uint32_t)item->size : 0,
                                                  .class = meta_by_id(META_CLASS, item->id)},
                                 0);
        break;
    case PLAN_STACK:
    case PLAN_MAPPINGS:
        regions_add(thread, item);
        break;
    case PLAN_PROBE:
        probe_arm(module, item);
        break;
    case PLAN_CALL:
        call_arm(module, item);
        break;
    case PLAN_SYNC:
        sync_function_arm(module, item);
        break;
    case PLAN_LOCAL:
        locals_arm(module, item);
        break;
    case PLAN_ALLOCATOR:
        allocator_points_arm(module, item);
        break;
    case PLAN_GO:
        goroutines_follow(module, item);
        break;
    case PLAN_DESCRIPTION:
    case PLAN_IGNORE:
    case PLAN_SYSTEM_CODE:
        /* Those who need these read them from the module's plan. */
        break;
    default:
        report(GAP_NOT_ARMED, "libichnaea.so is older than the ichnaea command, so it skipped part of what you asked "
                              "for; install both from the same release.");
        break;
    }
}

const struct description *plan_await_description(const struct module *module)
{
    if (!wants_plan(module) || !module_needs_description(module) || recorder_wait(&module->meta->plan_state) != NULL ||
        module->meta->plan == 0) {
        return NULL;
    }
    const struct plan_meta *plan = trace_at(runtime.trace, module->meta->plan);
    const struct plan_item *last = &plan->items[plan->count - 1];
    return plan->count != 0 && last->kind == PLAN_DESCRIPTION ? trace_at(runtime.trace, last->address) : NULL;
}

void plan_apply(struct thread *thread, struct module *module)
{
    if (!wants_plan(module)) {
        return;
    }
    plan_request(module);
    const char *failure = recorder_wait(&module->meta->plan_state);
    if (failure != NULL) {
        report(GAP_NO_PLAN, "The recorder %s, and did not say what to watch in %s, so nothing in it was watched.",
               failure, module->meta->path);
        return;
    }
    if (module->meta->plan == 0) {
        return;
    }
    runtime_lock();
    struct plan_meta *plan = trace_at(runtime.trace, module->meta->plan);
    module->plan = plan;
    stacks_forget_code(module->start, module->end);
    for (uint32_t i = 0; i < plan->count; i++) {
        if (is_live_copy(&plan->items[i], module)) {
            apply_item(thread, module, &plan->items[i]);
        }
    }
    runtime_unlock();
}

void plan_withdraw(const struct module *module)
{
    thread_locals_remove(thread_self(), module);
    addresses_remove(module);
    for (uint32_t i = 0; module->plan != NULL && i < module->plan->count; i++) {
        const uint64_t key = module->plan->items[i].binding_key;
        if (key != 0 && table_get(&bound, key) == module) {
            table_put(&bound, key, NULL);
        }
    }
}
