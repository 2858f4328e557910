#include "runtime/watch/alloc_sites.h"

#include "format/plan.h"
#include "runtime/unwind/memo.h"

#define SEARCH_DEPTH 65536U

static const void *search(const struct thread *thread, uintptr_t pc, struct stack_fingerprint *fingerprint)
{
    struct walk walk;
    bool more = walk_start(&walk, &thread->regs, pc, fingerprint);
    for (unsigned depth = 0; more && depth < SEARCH_DEPTH; depth++) {
        if (walk.info->alloc_site != NULL) {
            return walk.info->alloc_site;
        }
        more = walk_to_caller(&walk);
    }
    return NULL;
}

const struct plan_item *alloc_site_find(struct thread *thread, uintptr_t pc)
{
    return memo_walk(thread, &thread->heap.site_memo, pc, search);
}
