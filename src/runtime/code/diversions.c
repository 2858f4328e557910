#include "runtime/code/diversions.h"

#include "runtime/code/patch.h"
#include "runtime/code/points.h"

static bool are_kept;

static bool divert(struct site *site, uintptr_t wrapper)
{
    site->is_target = true;
    site->diversion = wrapper;
    return patch_site(site);
}

enum diversion diversion_add(uintptr_t function, uintptr_t wrapper)
{
    const struct site *known = site_find(function);
    const bool has_other_use = known != NULL && known->point != NULL && !known->point->only_diverts;
    struct point *point = point_set(function);
    if (point == NULL) {
        return DIVERSION_FAILED;
    }
    point->only_diverts = !has_other_use;
    const bool jumps = divert(point->site, wrapper);
    point->stub = 0;
    return jumps ? DIVERSION_JUMPS : DIVERSION_TRAPS;
}

void diversion_keep(uintptr_t function, uintptr_t wrapper)
{
    struct site *site = site_get(function);
    are_kept |= site != NULL && divert(site, wrapper);
}

uintptr_t diversions_resume_at(uintptr_t address)
{
    return are_kept ? patches_find_entry(address) : address;
}
