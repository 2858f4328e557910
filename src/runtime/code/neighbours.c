#include "runtime/code/neighbours.h"

#include "format/meta.h"
#include "runtime/base/lock.h"
#include "runtime/base/module.h"
#include "runtime/code/patch.h"
#include "runtime/code/run_lengths.h"
#include "runtime/code/site_records.h"
#include "runtime/guard/heap_map.h"
#include "runtime/guard/shortcuts.h"
#include "runtime/objects/margins.h"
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
    const struct view view = is_redirectable(&site->instruction) ? shortcut_near_view(address) : (struct view){0};
    if (view.distance == 0 || registry_has_object_in(address, operand->size)) {
        return false;
    }
    if (site->patch != NULL && site->patch->site_count == 1) {
        patch_remove(site->patch);
    }
    site->redirect = view_address(view, address);
    if (!(site->patch != NULL || site->point != NULL ? patch_site(site) : patch_displacement(site))) {
        site->redirect = 0;
    }
    return site->redirect != 0;
}

static void give_shortcut(struct site *site)
{
    if (!site->has_shortcut && site->patch != NULL && draft_can_take_shortcut(&site->instruction)) {
        site->has_shortcut = true;
        site->has_shortcut = patch_site(site);
    }
}

/* A shortcut would lead past margins unseen. With a heap map, stubs have no need of one. */
static bool suits_shortcut(uintptr_t address)
{
    if (runtime_has(OPTION_MISUSE)) {
        return heap_map == NULL && module_at(address) != NULL && !margins.lie_in_blocks;
    }
    return !margins.exist || !margins.fill_page(address);
}

void neighbours_consider(struct site *site, uintptr_t address, uint32_t hits)
{
    struct site_meta *meta = site_meta(site);
    if (meta != NULL) {
        meta->neighbour_hits += NEIGHBOUR_HITS_STEP;
        meta->neighbour = module_frame(address);
    }
    const bool is_due = (hits & (hits - 1)) == 0;
    if (!suits_shortcut(address) || !shortcut_request(address, is_due) || !is_due) {
        return;
    }
    runtime_lock();
    if (!neighbours_redirect(site)) {
        give_shortcut(site);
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
                   "The patched code at 0x%lx could not be restored, so its accesses may be missing; use --no-patch.",
                   site_address(site));
        }
        site->redirect = 0;
        site->attempts = 0;
    }
}

void neighbours_before_object(uintptr_t start, size_t size)
{
    run_lengths_exclude(start, size);
    for (uintptr_t page = page_floor(start); page < start + size; page += PAGE_BYTES) {
        if (shortcut_near_view(page).distance != 0) {
            take_back(start, start + size);
            return;
        }
    }
}

void neighbours_leave_page(uintptr_t page)
{
    take_back(page, page + PAGE_BYTES);
}
