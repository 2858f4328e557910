#include "runtime/stub/site.h"

#include "runtime/core/api.h"
#include "runtime/core/imports.h"
#include "runtime/core/lock.h"
#include "runtime/core/runtime.h"
#include "runtime/core/safe_memory.h"
#include "runtime/core/table.h"
#include "runtime/core/text.h"
#include "runtime/gate/gate.h"
#include "runtime/guard/guard.h"
#include "runtime/heap/blocks.h"
#include "runtime/stub/access.h"
#include "runtime/stub/thunk.h"
#include "runtime/timeline/returns.h"
#include "runtime/trace/index.h"
#include "runtime/unwind/modules.h"
#include "runtime/x86/entry.h"

#define REGION_SHIFT 16U

struct pool site_pool;

static struct table sites;
static struct table regions; /* the stretches of addresses that have ever had a site */

bool sites_start(void)
{
    while (site_pool.last < SITE_INDEX_FIRST - 1) {
        if (pool_take(&site_pool, sizeof(struct site)) == 0) {
            return false;
        }
    }
    site_by_index(SITE_INDEX_API)->action = api_run;
    site_by_index(SITE_INDEX_API)->instruction.address = (uintptr_t)api_enter;
    site_by_index(SITE_INDEX_HEAP)->action = heap_run;
    site_by_index(SITE_INDEX_HEAP)->instruction.address = (uintptr_t)heap_enter;
    site_by_index(SITE_INDEX_SYSCALL)->action = gate_run_unknown;
    return true;
}

struct site *site_find(uintptr_t address)
{
    return table_get(&sites, address);
}

/* Code that we may not patch can be rewritten without our knowing, as by a JIT. */
static bool is_current(const struct site *site)
{
    uint8_t now[INSTRUCTION_MAX];
    const size_t length = site->instruction.length;
    return site->patch != NULL || site->point != NULL ||
           (safe_read(now, site_address(site), length) == length && memcmp(now, site->instruction.bytes, length) == 0);
}

static struct site *create(uintptr_t address)
{
    uint8_t bytes[INSTRUCTION_MAX];
    struct instruction instruction;
    imports_redirect_decoder();
    if (!instruction_decode(&instruction, address, bytes, safe_read(bytes, address, sizeof bytes))) {
        return NULL;
    }
    const uint32_t index = pool_take(&site_pool, sizeof(struct site));
    if (index == 0) {
        return NULL;
    }
    struct site *site = site_by_index(index);
    site->index = index;
    site->instruction = instruction;
    site->resume = instruction_end(&instruction);
    site->action = instruction.form == FORM_SYSCALL ? gate_run : access_action(&instruction);
    return table_put(&regions, (address >> REGION_SHIFT) + 1, site) && table_put(&sites, address, site) ? site : NULL;
}

struct site *site_get(uintptr_t address)
{
    struct site *site = site_find(address);
    if (site == NULL || !is_current(site)) {
        runtime_lock();
        site = site_find(address);
        site = site != NULL && is_current(site) ? site : create(address);
        runtime_unlock();
    }
    return site;
}

bool site_make_runnable(struct site *site)
{
    const enum form form = site->instruction.form;
    if (form == FORM_CALL || form == FORM_JUMP || form == FORM_RETURN || form == FORM_SYSCALL) {
        return true;
    }
    if (site->thunk == NULL && form != FORM_STUCK) {
        runtime_lock();
        const void *thunk = thunk_build(&site->instruction);
        site->thunk = thunk != NULL ? thunk : site->thunk;
        runtime_unlock();
    }
    return site->thunk != NULL;
}

static bool is_same_place(const void *record, const void *wanted)
{
    return ((const struct site_meta *)record)->frame == ((const struct site_meta *)wanted)->frame;
}

struct site_meta *site_meta(struct site *site)
{
    if (site->meta == NULL && runtime.trace != NULL) {
        const struct site_meta wanted = {.frame = module_frame(site_address(site)) | FRAME_EXACT,
                                         .is_syscall = site->instruction.form == FORM_SYSCALL};
        site->meta = index_intern(META_SITE, hash_mix(0, wanted.frame), &wanted, sizeof wanted, is_same_place);
    }
    return site->meta;
}

bool sites_may_lie_in(uintptr_t start, uintptr_t end)
{
    enum { REGIONS_WORTH_ASKING = 64 };
    const uintptr_t first = start >> REGION_SHIFT;
    for (uintptr_t region = first; region <= (end - 1) >> REGION_SHIFT; region++) {
        if (region - first == REGIONS_WORTH_ASKING || table_get(&regions, region + 1) != NULL) {
            return true;
        }
    }
    return false;
}

void sites_forget(uintptr_t start, uintptr_t end)
{
    table_remove_range(&sites, start, end);
}

void site_run(struct thread *thread)
{
    struct site *site = site_by_index(thread->site);
    thread->regs.rip = site_address(site);
    thread->way_back = thread->site == SITE_INDEX_SYSCALL ? thread->resume - SYSCALL_SIZE : site_address(site);
    if (unlikely(returns_are_awaited(thread)) && site->point == NULL) {
        returns_settle(thread);
    }
    site->action(thread, site);
    if (unlikely(thread->guard_open)) {
        thread->guard_open = false;
        guard_close(thread);
    }
    thread->way_back = 0;
}
