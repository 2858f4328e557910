/* Walking the program's stack, with a rule cached for each address. The guard is open. */
#ifndef ICHNAEA_RUNTIME_UNWIND_WALK_H
#define ICHNAEA_RUNTIME_UNWIND_WALK_H

#include "format/meta.h"
#include "format/plan.h"
#include "runtime/arch/cpu.h"
#include "runtime/guard/program_memory.h"
#include "runtime/unwind/cfi.h"

#define FINGERPRINT_WORDS 1024U

/* What a walk read, in order: words of the stack, and registers as the thread block holds them. From the same
 * instruction and rsp, a stack that still agrees with it is the same stack. */
struct stack_fingerprint {
    uint32_t count; /* more than FINGERPRINT_WORDS if the stack has no usable fingerprint */
    struct expected_word *words;
};

static inline void fingerprint_spoil(struct stack_fingerprint *fingerprint)
{
    if (fingerprint != NULL) {
        fingerprint->count = FINGERPRINT_WORDS + 1;
    }
}

/* All that is known of one address in the code. */
struct frame_info {
    struct unwind_rule rule;
    uint64_t frame; /* for the address itself */
    const struct plan_item *alloc_site;
    bool is_system; /* not the user's own code, as far as the runtime can tell */
    bool is_ignored;
    bool is_hidden;  /* stacks leave it out: it is ours, or a helper of glibc's */
    bool is_guess;   /* it has no unwind information, so the rule follows the frame pointer */
    uint8_t go_role; /* enum go_role */
};

struct walk {
    uintptr_t pc;
    bool is_exact; /* else `pc` is a return address */
    const struct frame_info *info;
    uintptr_t return_slot;        /* where `pc` was read from, or 0 */
    const struct registers *regs; /* as at the start */
    uint32_t known;               /* a bit for each register in `values` */
    uint32_t saved;               /* a bit for each whose entry in `values` is the address where it was saved */
    uint32_t original;            /* a bit for each that is as it was at the start */
    uint64_t values[GPR_COUNT];
    struct stack_fingerprint *fingerprint; /* or NULL */
    uintptr_t go_callback;                 /* the frame on g0 of the last callback that the walk has passed, or 0 */
    bool go_has_left_vdso;
};

/* Each is false when there is no such frame. */
bool walk_start(struct walk *walk, const struct registers *regs, uintptr_t pc, struct stack_fingerprint *fingerprint);
bool walk_to_caller(struct walk *walk);

/* The value that a register has in the walk's present frame. False if that is unknown. */
bool walk_register(struct walk *walk, uint8_t reg, uint64_t *value);

/* Reads a word that the walk's result depends on. */
bool walk_load(const struct walk *walk, uintptr_t address, uint64_t *value);

static inline uint64_t walk_frame(const struct walk *walk)
{
    return walk->is_exact ? walk->info->frame | FRAME_EXACT : walk->info->frame + 1;
}

void walk_forget_code(uintptr_t start, uintptr_t end);

#endif
