#include "runtime/code/policy.h"

#include "format/writer.h"
#include "runtime/base/lock.h"
#include "runtime/base/module.h"
#include "runtime/base/runtime.h"
#include "runtime/code/neighbours.h"
#include "runtime/code/patch.h"
#include "runtime/code/points.h"
#include "runtime/code/site_records.h"
#include "runtime/code/text.h"
#include "runtime/guard/guard.h"
#include "runtime/objects/heap_marks.h"

/* A patch costs about as much as this many traps. */
#define TRAPS_BEFORE_PATCH 4U
#define SYSCALL_TRAPS_BEFORE_PATCH 8U
#define HITS_BEFORE_REPATCH 8U

/* Each attempt doubles the wait for the next, so that patches that undo one another cost ever less. */
#define FREE_ATTEMPTS 3U
#define MOST_ATTEMPTS 24U

static uint64_t newest_learned;

static uint32_t patience(const struct site *site, uint32_t base)
{
    return base << (site->attempts > FREE_ATTEMPTS ? site->attempts - FREE_ATTEMPTS : 0);
}

static void set_fate(struct site *site, enum site_fate fate)
{
    struct site_meta *meta = site_meta(site);
    if (meta != NULL) {
        meta->fate = fate;
    }
}

static void try_patch(struct site *site)
{
    site->attempts += site->attempts < MOST_ATTEMPTS;
    site->traps = 0;
    site->is_hot = true;
    /* Hits are counted only once jumps have trapped in the patch, so that a child of fork need not copy the site. */
    site->hits = site->attempts == 1 ? SITE_MOST_HITS : site->hits;
    if (neighbours_redirect(site)) {
        set_fate(site, SITE_REDIRECTED);
    } else if (patch_site(site)) {
        set_fate(site, SITE_PATCHED);
    } else {
        site->attempts = (uint8_t)max_u64(site->attempts, FREE_ATTEMPTS + 8);
        set_fate(site, SITE_UNPATCHABLE);
    }
}

static void publish_if_hot(struct site_meta *meta, uint32_t threshold)
{
    if (++meta->traps >= threshold && meta->hot == 0 && atomic_exchange(&meta->hot, 1) == 0) {
        trace_link(runtime.trace, &runtime.trace->newest_hot_site, meta, &meta->older_hot);
    }
}

void patch_note_trap(struct site *site, uintptr_t fault_address, bool was_write)
{
    const uint32_t threshold = fault_address != 0 ? TRAPS_BEFORE_PATCH : SYSCALL_TRAPS_BEFORE_PATCH;
    struct site_meta *meta = site_meta(site);
    if (meta != NULL) {
        publish_if_hot(meta, threshold);
    }
    if (!runtime_may_optimise()) {
        return;
    }
    if (heap_map != NULL && fault_address != 0) {
        runtime_lock();
        heap_marks_extend(fault_address);
        runtime_unlock();
        site->has_guarded_stack |= was_write && site->instruction.motion == MOVE_BY_RUNTIME;
        /* Such a stub faults on each page that is new to the map, and another would do no better. */
        if (site->is_hot && site->patch != NULL && draft_consults_heap_map(site)) {
            return;
        }
    }
    if (++site->traps < patience(site, threshold) || (fault_address != 0 && runtime.paused)) {
        return;
    }
    runtime_lock();
    if (site->traps != 0 && site_find(site_address(site)) == site) {
        /* A patched site that still traps has run from another page into a guarded one. */
        const bool filtered = site->is_hot && site->patch != NULL;
        site->crosses_page |= filtered && fault_address % PAGE_BYTES == 0;
        try_patch(site);
    }
    runtime_unlock();
}

void patch_renew(struct site *site)
{
    if (!runtime_may_optimise()) {
        return;
    }
    runtime_lock();
    if (site->is_out_of_date && site->patch != NULL && draft_consults_heap_map(site)) {
        patch_site(site);
    }
    site->is_out_of_date = false;
    runtime_unlock();
}

/* Jumps keep landing inside a patch, and each one traps. Tries a patch that keeps the target's bytes. Failing that,
 * leaves the code unpatched if the patch caused more traps than it saved. */
static void repatch_around_target(struct site *target)
{
    struct patch *patch = target->patch;
    struct site *hot = NULL;
    uint32_t served = 0;
    for (unsigned i = patch->site_count; i-- > 0;) {
        struct site *site = patch->sites[i];
        if (site->is_hot && site_address(site) < site_address(target)) {
            hot = site;
            served += site->hits;
            site->hits = 0;
        }
    }
    const uint32_t trapped_jumps = atomic_exchange(&target->trapped_jumps, 0);
    target->attempts += target->attempts < MOST_ATTEMPTS;
    target->is_target = true;
    patch_remove(patch);
    if (target->is_hot) {
        try_patch(target);
    }
    if (hot == NULL || hot->patch != NULL || patch_site(hot)) {
        return;
    }
    target->is_target = served < min_u64(trapped_jumps, SITE_MOST_HITS);
    if (target->is_target || !patch_site(hot)) {
        target->is_target = false;
        hot->attempts = (uint8_t)min_u64(max_u64(hot->attempts + 1U, FREE_ATTEMPTS + 6), MOST_ATTEMPTS);
        set_fate(hot, SITE_UNDONE);
    }
}

static bool is_due_for_repatch(const struct site *site, uint32_t trapped_jumps)
{
    return trapped_jumps >= patience(site, HITS_BEFORE_REPATCH) && runtime_may_optimise();
}

uintptr_t patch_resolve_trap(struct thread *thread, uintptr_t address)
{
    struct site *site = site_find(address);
    if (site == NULL || !site->was_patched) {
        return 0;
    }
    if (runtime.trace != NULL) {
        runtime.trace->other_traps++;
    }
    const uintptr_t entry = site->entry;
    struct point *point = site->point;
    if (entry == 0 && point != NULL) {
        return point_resolve_trap(point);
    }
    if (entry != 0 && !is_due_for_repatch(site, ++site->trapped_jumps)) {
        return entry;
    }
    /* The lock also waits for a patch that is half written. */
    runtime_lock();
    if (site->entry != 0 && is_due_for_repatch(site, site->trapped_jumps)) {
        repatch_around_target(site);
    }
    uintptr_t next = site->entry;
    if (next == 0 && (thread->retried_at != address || thread->retried_generation != text_generation())) {
        next = address;
    }
    thread->retried_at = address;
    thread->retried_generation = text_generation();
    runtime_unlock();
    return next;
}

static void learn(const struct site_meta *meta)
{
    for (const struct module *module = modules_first(); module != NULL; module = module->next) {
        if (module->meta == NULL || module->meta->id != FRAME_MODULE(meta->frame)) {
            continue;
        }
        const uintptr_t address = module->bias + FRAME_ADDRESS(meta->frame);
        struct site *site = text_is_patchable(address, 1) ? site_get(address) : NULL;
        if (site != NULL && !site->is_hot && (meta->is_syscall || guard_is_up())) {
            try_patch(site);
        }
    }
}

void patch_learn(void)
{
    if (runtime.trace == NULL || !runtime_may_optimise()) {
        return;
    }
    runtime_lock();
    const uint64_t newest = runtime.trace->newest_hot_site;
    for (uint64_t offset = newest; offset != newest_learned && offset != 0;) {
        const struct site_meta *meta = trace_at(runtime.trace, offset);
        learn(meta);
        offset = meta->older_hot;
    }
    newest_learned = newest;
    runtime_unlock();
}

static bool serves_accesses(const struct patch *patch, const void *context)
{
    (void)context;
    bool serves = false;
    for (unsigned i = 0; i < patch->site_count; i++) {
        serves |= patch->sites[i]->is_hot && patch->sites[i]->instruction.form != FORM_SYSCALL;
    }
    return serves;
}

void patch_undo_accesses(void)
{
    patches_remove_if(serves_accesses, NULL);
    for (uint32_t index = SITE_INDEX_FIRST; index <= site_pool.last; index++) {
        struct site *site = site_by_index(index);
        if (site->patch == NULL) {
            site->is_hot = false;
            site->attempts = 0;
        }
    }
}

void patch_undo_all(void)
{
    patches_remove_in(0, UINTPTR_MAX);
    patch_undo_accesses();
    for (uint32_t index = SITE_INDEX_FIRST; index <= site_pool.last; index++) {
        site_by_index(index)->meta = NULL;
    }
    newest_learned = 0;
}

uintptr_t patch_stand_in(uintptr_t address)
{
    const struct site *site = address != 0 ? site_find(address) : NULL;
    const uintptr_t entry = site != NULL ? site->entry : 0;
    return entry != 0 ? entry : address;
}
