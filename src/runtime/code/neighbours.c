#include "runtime/code/neighbours.h"

#include "format/meta.h"
#include "runtime/base/lock.h"
#include "runtime/base/module.h"
#include "runtime/code/patch.h"
#include "runtime/code/run_lengths.h"
#include "runtime/code/site_records.h"
#include "runtime/guard/shortcuts.h"
#include "runtime/objects/registry.h"

static bool is_redirectable(const struct instruction *instruction)
{
    const struct operand *operand = &instruction->operands[0];
    const uintptr_t address = (uintptr_t)operand->displacement;
    return instruction->motion == MOVE_RIP_RELATIVE && instruction->operand_count != 0 && operand_is_fixed(operand) &&
           (instruction->form == FORM_PLAIN || instruction->form == FORM_JUMP) && operand->size != 0 &&
           page_floor(address) == page_floor(address + operand->size - 1);
}

bool neighbours_redirect(struct site *site)
{
    const struct operand *operand = &site->instruction.operands[0];
    const uintptr_t address = (uintptr_t)operand->displacement;
    const unsigned region =
        shortcuts_are_allowed() && is_redirectable(&site->instruction) ? shortcut_region_of(address) : 0;
    if (region == 0 || registry_has_object_in(address, operand->size)) {
        return false;
    }
    if (site->patch != NULL && site->patch->site_count == 1) {
        patch_remove(site->patch);
    }
    site->redirect = view_address(shortcut_region(region).view, address);
    if (!(site->patch != NULL || site->point != NULL ? patch_site(site) : patch_displacement(site))) {
        site->redirect = 0;
    }
    return site->redirect != 0;
}

static void give_shortcut(struct site *site, unsigned region)
{
    const struct instruction *instruction = &site->instruction;
    const struct operand *operand = &instruction->operands[0];
    if (site->shortcut == 0 && site->patch != NULL && instruction->form == FORM_PLAIN && instruction->is_explicit &&
        instruction->operand_count == 1 && !operand_is_fixed(operand) && !operand->narrow &&
        operand->size <= UINT8_MAX && region != 0 && run_lengths_of(region).unwatched != NULL) {
        site->shortcut = (uint8_t)region;
        if (!patch_site(site)) {
            site->shortcut = 0;
        }
    }
}

void neighbours_consider(struct site *site, uintptr_t address, uint32_t hits)
{
    struct site_meta *meta = site_meta(site);
    if (meta != NULL) {
        meta->neighbour_hits += NEIGHBOUR_HITS_STEP;
        meta->neighbour = module_frame(address);
    }
    const bool is_due = (hits & (hits - 1)) == 0;
    if (!is_due || !shortcut_request(address)) {
        return;
    }
    runtime_lock();
    if (!neighbours_redirect(site)) {
        give_shortcut(site, shortcut_region_of(address));
    } else if (meta != NULL) {
        meta->fate = SITE_REDIRECTED;
    }
    runtime_unlock();
}

/* Undoes the redirects into the range. */
static void take_back(uintptr_t start, uintptr_t end)
{
    for (uint32_t index = SITE_INDEX_FIRST; index <= site_pool.last; index++) {
        struct site *site = site_by_index(index);
        const struct operand *operand = &site->instruction.operands[0];
        const uintptr_t address = (uintptr_t)operand->displacement;
        if (site->redirect == 0 || address >= end || address + operand->size <= start) {
            continue;
        }
        if (site->patch != NULL) {
            patch_remove(site->patch);
        }
        if (site->patch != NULL) {
            report(GAP_NOT_ARMED,
                   "The code at 0x%lx could not be restored, so its accesses may be missing; use "
                   "--no-patch.",
                   site_address(site));
        }
        site->redirect = 0;
        site->attempts = 0;
    }
}

void neighbours_before_object(uintptr_t start, size_t size)
{
    if (run_lengths_exclude(start, size)) {
        take_back(start, start + size);
    }
}

void neighbours_leave_page(uintptr_t page)
{
    take_back(page, page + PAGE_BYTES);
    run_lengths_clear(page);
}
