#include "runtime/code/site.h"

#include "runtime/base/lock.h"
#include "runtime/base/table.h"
#include "runtime/code/decoder.h"
#include "runtime/code/hooks.h"
#include "runtime/code/thunk.h"
#include "runtime/guard/program_memory.h"

#include <string.h>

#define REGION_SHIFT 16U

struct code_hooks code_hooks;
LARGE_STATIC struct pool site_pool;

static struct table sites;
static struct table regions; /* the stretches of addresses that have ever had a site */

bool sites_start(void)
{
    runtime_lock();
    while (site_pool.last < SITE_INDEX_FIRST - 1 && pool_take(&site_pool, sizeof(struct site)) != 0) {
    }
    runtime_unlock();
    return site_pool.last >= SITE_INDEX_FIRST - 1;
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
           (program_read(now, site_address(site), length) == length &&
            memcmp(now, site->instruction.bytes, length) == 0);
}

static struct site *create(uintptr_t address)
{
    struct instruction instruction;
    if (!decoder_read(&instruction, address)) {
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
    site->action = code_hooks.choose_action(&instruction);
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

bool site_decode(struct instruction *instruction, uintptr_t address)
{
    const struct site *known = site_find(address);
    if (known != NULL) {
        *instruction = known->instruction;
    }
    return known != NULL || decoder_read(instruction, address);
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
