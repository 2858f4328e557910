/*
 * Remembering the results of a thread's walks, each under its fingerprint.
 *
 * Which word a walk reads next depends only on those that it has read. So the fingerprints from one instruction and rsp
 * form a tree, and a stack is recognised in one pass over its words however many others are known. The tree is kept as
 * runs of words, each of which ends with a result. Where the stack differs from a run, the word and the value that was
 * found there lead to another run.
 */
#ifndef ICHNAEA_RUNTIME_UNWIND_MEMO_H
#define ICHNAEA_RUNTIME_UNWIND_MEMO_H

#include "runtime/base/thread.h"
#include "runtime/unwind/walk.h"

/* Walks from thread->regs and `pc`. The fingerprint may be NULL. */
typedef const void *walk_function(const struct thread *thread, uintptr_t pc, struct stack_fingerprint *fingerprint);

/* A run under an instruction and rsp, or under a word of another run and a value. */
struct memo_slot {
    uint64_t place;
    uint64_t value;
    struct expected_word *run; /* NULL in a free slot */
};

/* Whatever was remembered under an earlier value is void. It is never 0. */
extern _Atomic uint64_t memo_generation;

static inline struct memo_slot *memo_slot_for(const struct walk_memo *memo, uint64_t place, uint64_t value)
{
    for (uint64_t at = (place ^ value << 7) * UINT64_C(0x9e3779b97f4a7c15) >> 40;; at++) {
        struct memo_slot *slot = &memo->slots[at & memo->mask];
        if (likely(slot->place == place && slot->value == value) || slot->run == NULL) {
            return slot;
        }
    }
}

/* The word that ends a run is its own address, and so always differs from its value, which is the result. */
static inline bool memo_is_result(const struct expected_word *word)
{
    return word->address == (uintptr_t)word;
}

/* Goes on from a word that was not the result, or from NULL if there was no run. */
const void *memo_search(struct thread *thread, struct walk_memo *memo, uintptr_t pc, walk_function *walk,
                        struct difference difference);

/* What `walk` returns. One memo serves one function. The guard is open. */
ALWAYS_INLINE const void *memo_walk(struct thread *thread, struct walk_memo *memo, uintptr_t pc, walk_function *walk)
{
    struct difference difference = {0};
    if (likely(memo->generation == atomic_load_explicit(&memo_generation, memory_order_relaxed))) {
        struct expected_word *run = memo_slot_for(memo, pc, thread->regs.gpr[RSP])->run;
        if (likely(run != NULL)) {
            difference = program_first_difference(run);
            if (likely(memo_is_result(difference.word))) {
                return (const void *)difference.word->value;
            }
        }
    }
    return memo_search(thread, memo, pc, walk, difference);
}

#endif
