#include "runtime/heap/sites.h"

#include "runtime/core/table.h"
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
    struct evidence evidence[SETS][WAYS];
};

static const struct plan_item *search(const struct thread *thread, uintptr_t pc, struct evidence *evidence)
{
    struct walk walk;
    bool more = walk_start(&walk, &thread->regs, pc, evidence);
    for (unsigned depth = 0; more && depth < SEARCH_DEPTH; depth++) {
        if (walk.point->alloc_site != NULL) {
            return walk.point->alloc_site;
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
            evidence_holds(&memo->evidence[set][way], &thread->regs)) {
            return answer->site;
        }
    }
    const unsigned way = memo->next_way[set]++ % WAYS;
    const struct plan_item *site = search(thread, pc, &memo->evidence[set][way]);
    const bool is_provable = memo->evidence[set][way].count <= EVIDENCE_WORDS;
    memo->answers[set][way] = (struct answer){caller, is_provable ? rsp : 0, generation, site};
    return site;
}
