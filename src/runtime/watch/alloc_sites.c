#include "runtime/watch/alloc_sites.h"

#include "format/plan.h"
#include "runtime/arch/sys.h"
#include "runtime/base/table.h"
#include "runtime/unwind/stacks.h"
#include "runtime/unwind/walk.h"

#define SETS 64U
#define WAYS 4U
#define SEARCH_DEPTH 65536U

struct answer {
    uintptr_t caller;
    uintptr_t rsp;
    uint64_t generation;
    const struct plan_item *site;
};

struct site_memo {
    uint8_t next_way[SETS];
    struct answer answers[SETS][WAYS];
    struct stack_fingerprint fingerprint[SETS][WAYS];
};

static const struct plan_item *search(const struct thread *thread, uintptr_t pc, struct stack_fingerprint *fingerprint)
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

const struct plan_item *alloc_site_find(struct thread *thread, uintptr_t pc, uintptr_t caller)
{
    if (unlikely(thread->heap.site_memo == NULL)) {
        thread->heap.site_memo = memory_map(sizeof *thread->heap.site_memo);
    }
    struct site_memo *memo = thread->heap.site_memo;
    if (memo == NULL) {
        return search(thread, pc, NULL);
    }
    const uintptr_t rsp = thread->regs.gpr[RSP];
    const uint64_t generation = stacks_generation();
    const size_t set = hash_mix(caller, rsp << 7) % SETS;
    for (unsigned way = 0; way < WAYS; way++) {
        const struct answer *answer = &memo->answers[set][way];
        if (answer->caller == caller && answer->rsp == rsp && answer->generation == generation &&
            fingerprint_matches(&memo->fingerprint[set][way], &thread->regs)) {
            return answer->site;
        }
    }
    const unsigned way = memo->next_way[set]++ % WAYS;
    const struct plan_item *site = search(thread, pc, &memo->fingerprint[set][way]);
    const bool is_provable = memo->fingerprint[set][way].count <= FINGERPRINT_WORDS;
    memo->answers[set][way] = (struct answer){caller, is_provable ? rsp : 0, generation, site};
    return site;
}
