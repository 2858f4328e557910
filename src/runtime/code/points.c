#include "runtime/code/points.h"

#include "runtime/arch/emit.h"
#include "runtime/base/lock.h"
#include "runtime/base/module.h"
#include "runtime/base/runtime.h"
#include "runtime/code/hooks.h"
#include "runtime/code/patch.h"
#include "runtime/code/text.h"
#include "runtime/modules/eh_frame.h"

/* Each attempt doubles the wait for the next. */
#define TRAPS_BEFORE_PATCH 2U
#define MOST_ATTEMPTS 24U

static struct point *points;

LARGE_STATIC _Atomic uintptr_t points_after_calls[POINTS_REMEMBERED];

static bool put_in(struct point *point, struct site *site)
{
    point->site = site;
    point->stub = 0;
    site->point = point;
    if (!patch_first_byte(site, OPCODE_INVALID)) {
        site->point = NULL;
    }
    return site->point != NULL;
}

static void take_out(struct point *point)
{
    struct site *site = point->site;
    points_after_calls[site_address(site) % POINTS_REMEMBERED] = 0;
    if (site->point == point && patch_first_byte(site, site->instruction.bytes[0])) {
        site->point = NULL;
    }
}

static bool lies_in(const struct point *point, uintptr_t start, uintptr_t end)
{
    return site_address(point->site) >= start && site_address(point->site) < end;
}

static struct site *movable_site_at(uintptr_t address)
{
    struct site *site = text_is_patchable(address, 1) ? site_get(address) : NULL;
    return site != NULL && site->instruction.motion != MOVE_NEVER ? site : NULL;
}

static struct point *create(struct site *site)
{
    /* Its stub is made at its first trap, but by then the program may have mapped everything in reach. */
    struct point *point = code_space_reserve(site_address(site)) != 0 ? memory_take(sizeof *point) : NULL;
    const uint32_t index = point != NULL ? pool_take(&site_pool, sizeof(struct site)) : 0;
    if (index == 0) {
        return NULL;
    }
    struct site *entry_site = site_by_index(index);
    entry_site->index = index;
    entry_site->action = code_hooks.run_point;
    entry_site->instruction.address = site_address(site);
    entry_site->point = point;
    point->entry_site = index;
    if (!put_in(point, site)) {
        return NULL;
    }
    point->next = points;
    points = point;
    if (runtime_has(OPTION_NO_PATCH)) {
        report(NOTICE_BEHAVIOUR, "Despite --no-patch, Ichnaea changed one byte of code to set a breakpoint wherever it "
                                 "had to see a probe, a call, a return, the allocator or the lifetime of a local.");
    }
    return point;
}

struct point *point_set(uintptr_t address)
{
    struct site *site = movable_site_at(address);
    if (site == NULL) {
        return NULL;
    }
    struct point *point = site->point;
    if (point != NULL && point->only_diverts) {
        point->only_diverts = false;
        point->stub = 0;
        patch_site(site);
    }
    return point != NULL ? point : create(site);
}

/* What follows a function's last instruction may be anything, and a call there does not return. */
static bool ends_function(uintptr_t address)
{
    const struct module *module = module_at(address - 1);
    struct frame_entry function;
    return module != NULL && eh_frame_find(&module->frame_index, address - 1, &function) && function.end == address;
}

bool point_ensure_after_call(uintptr_t address)
{
    const struct site *known = address != 0 ? site_find(address) : NULL;
    const struct point *set = known != NULL ? known->point : NULL;
    if (likely(set != NULL && set->follows_call) || ends_function(address)) {
        return true;
    }
    runtime_lock();
    struct point *point = point_set(address);
    if (point != NULL) {
        point->site->is_target = true;
        point->follows_call = true;
        points_after_calls[address % POINTS_REMEMBERED] = address;
    }
    runtime_unlock();
    return point != NULL;
}

static void withdraw(struct point *point)
{
    point->call = NULL;
    point->escape = ESCAPE_NONE;
    point->allocator = NULL;
    point->locals = NULL;
    point->follows_call = false;
    point->sync = 0;
    point->site->diversion = 0;
    code_hooks.withdrawing_point(point);
    take_out(point);
}

static void withdraw_in(uintptr_t start, uintptr_t end)
{
    for (struct point **link = &points; *link != NULL;) {
        struct point *point = *link;
        if (lies_in(point, start, end)) {
            withdraw(point);
            *link = point->next;
        } else {
            link = &point->next;
        }
    }
}

static bool is_due_for_patch(const struct point *point)
{
    /* A jump in our own code could run into a function that must not trap. */
    return point->traps >= TRAPS_BEFORE_PATCH << point->attempts && runtime_may_optimise() &&
           !runtime_owns(site_address(point->site));
}

static void speed_up(struct point *point)
{
    struct site *site = point->site;
    const uintptr_t address = site_address(site);
    if (point->stub == 0) {
        point->stub = patch_make_stub(site);
    }
    if (point->stub == 0) {
        report(GAP_POINT_NOT_SET,
               "There was no free memory for a patch near the code at 0x%lx, so the probe, call or return there is "
               "missing.",
               address);
        withdraw_in(address, address + 1);
    } else if (site->patch == NULL && is_due_for_patch(point)) {
        point->attempts += point->attempts < MOST_ATTEMPTS;
        point->traps = 0;
        patch_site(site);
    }
}

uintptr_t point_resolve_trap(struct point *point)
{
    point->traps++;
    if (point->stub == 0 || is_due_for_patch(point)) {
        runtime_lock();
        if (point->site->point == point) {
            speed_up(point);
        }
        runtime_unlock();
    }
    return point->stub != 0 ? point->stub : site_address(point->site);
}

void points_lift(uintptr_t start, uintptr_t end)
{
    for (struct point *point = points; point != NULL; point = point->next) {
        if (lies_in(point, start, end)) {
            take_out(point);
        }
    }
}

/* The program may have rewritten the instruction. A probe is set again only if its nop is still there. */
static bool restore(struct point *point)
{
    const struct site *old = point->site;
    const uintptr_t address = site_address(old);
    struct site *site = movable_site_at(address);
    if (site == NULL ||
        ((point->probes != NULL || point->locals != NULL) && site->instruction.bytes[0] != old->instruction.bytes[0])) {
        return false;
    }
    site->is_target = old->is_target;
    site->diversion = old->diversion;
    return put_in(point, site);
}

void points_restore(uintptr_t start, uintptr_t end, bool may_run)
{
    for (struct point *point = points; point != NULL; point = point->next) {
        if (lies_in(point, start, end) && point->site->point == NULL && !restore(point) && may_run) {
            report(GAP_POINT_NOT_SET,
                   "The program made its code at 0x%lx writable, so probes, calls and returns "
                   "there may be missing.",
                   start);
        }
    }
}

void points_unmapping(uintptr_t start, uintptr_t end)
{
    withdraw_in(start, end);
}

void points_undo_all(void)
{
    withdraw_in(0, UINTPTR_MAX);
}
