#include "runtime/code/site_records.h"

#include "runtime/base/module.h"
#include "runtime/base/runtime.h"
#include "runtime/base/table.h"
#include "runtime/log/index.h"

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
