#include "record/plan/finders.h"

#include "base/output.h"
#include "record/plan/variable_candidates.h"
#include "symbols/elf_file.h"

#include <inttypes.h>

#define LOWEST_MAPPABLE_ADDRESS 0x1000U
#define USER_SPACE_END (UINT64_C(1) << 47)

bool find_address(const struct lookup *lookup, GError **error)
{
    const struct spec *spec = &lookup->request->spec;
    GElf_Phdr segment;
    GElf_Ehdr header;
    /* Nothing is mapped this low under a position-independent program, so this must be a file address from nm or
     * objdump. */
    const bool is_movable =
        gelf_getehdr(module_file_elf(lookup->module->file), &header) != NULL && header.e_type == ET_DYN;
    const bool in_file = is_movable && spec->address >= LOWEST_MAPPABLE_ADDRESS &&
                         elf_file_segment_at(module_file_elf(lookup->module->file), spec->address, &segment);
    struct place place;
    if (!place_resolve_address(lookup->module->variables, spec->address, spec->steps, spec->size, &place, error)) {
        return false;
    }
    if (place.in_static_member) {
        return fail_with(error, "that member is static, so it is not at that address; watch it by its name");
    }
    if (place.address < LOWEST_MAPPABLE_ADDRESS || place.address > USER_SPACE_END - place.size) {
        return fail_with(error, "no program can have memory at that address");
    }
    const guint first = lookup->candidates->len;
    if (candidate_add_place(lookup, lookup->module, &place, lookup->request->text, error) == NULL) {
        return false;
    }
    for (guint i = first; i < lookup->candidates->len; i++) {
        struct candidate *candidate = lookup->candidates->pdata[i];
        candidate->label->origin = place.hop_count > 0 ? ORIGIN_POINTER : ORIGIN_ADDRESS;
        candidate->item.flags |= in_file ? 0 : PLAN_ABSOLUTE;
    }
    if (in_file) {
        complain("treating 0x%" PRIx64 " as an address in the file %s, wherever that file is loaded", spec->address,
                 lookup->module->name);
    }
    return true;
}
