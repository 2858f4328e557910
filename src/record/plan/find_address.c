#include "record/plan/finders.h"

#include "base/output.h"
#include "record/plan/variable_candidates.h"
#include "symbols/elf_file.h"

#include <inttypes.h>

#define LOWEST_FIXED_ADDRESS 0x400000U
#define LOWEST_MAPPABLE_ADDRESS 0x1000U
#define USER_SPACE_END (UINT64_C(1) << 47)

bool find_address(const struct lookup *lookup, GError **error)
{
    const struct spec *spec = &lookup->request->spec;
    GElf_Phdr segment;
    /* Nothing is mapped this low under a position-independent program, so this must be a file address from nm or
     * objdump. */
    const bool in_file = spec->address < LOWEST_FIXED_ADDRESS && spec->address >= LOWEST_MAPPABLE_ADDRESS &&
                         elf_file_segment_at(module_file_elf(lookup->module->file), spec->address, &segment);
    if (spec->address < LOWEST_MAPPABLE_ADDRESS || spec->address > USER_SPACE_END - spec->size) {
        return fail_with(error, "no program can have memory at that address");
    }
    const struct place place = {.address = spec->address, .size = spec->size};
    struct candidate *candidate = candidate_add_place(lookup, lookup->module, &place, lookup->request->text, error);
    if (candidate == NULL) {
        return false;
    }
    candidate->label->origin = ORIGIN_ADDRESS;
    if (in_file) {
        complain("taking 0x%" PRIx64 " for an address in the file %s, wherever that is loaded", spec->address,
                 lookup->module->name);
    } else {
        candidate->item.flags |= PLAN_ABSOLUTE;
    }
    return true;
}
