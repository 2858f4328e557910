/* A site is an instruction of the program's that the runtime has met. Sites are never freed. */
#ifndef ICHNAEA_RUNTIME_CODE_SITE_H
#define ICHNAEA_RUNTIME_CODE_SITE_H

#include "runtime/arch/instruction.h"
#include "runtime/base/thread.h"
#include "runtime/code/draft.h"

struct site;

/* Does the instruction's work on thread->regs, and says where to go on. The guard is closed before and after. */
typedef void site_action(struct thread *thread, struct site *site);

struct site {
    uint32_t index;
    _Atomic uint32_t neighbour_hits;
    site_action *action; /* NULL for a system call */
    const void *thunk;
    _Atomic uintptr_t resume; /* the next instruction, or its stand-in */
    struct instruction instruction;
    struct point *_Atomic point; /* runs before the instruction (code/points.h) */
    uintptr_t diversion;         /* the wrapper that its stub leads to first (code/diversions.h), or 0 */

    /* These belong to the patcher. */
    struct patch *patch;            /* the patch that covers it, or NULL */
    _Atomic uintptr_t entry;        /* its stand-in, while a patch hides it */
    uintptr_t redirect;             /* its operand's address by a shortcut, or 0 */
    uint32_t hits;                  /* times entered, up to SITE_MOST_HITS; threads may lose counts */
    _Atomic uint32_t traps;         /* since the patcher last looked at it */
    _Atomic uint32_t trapped_jumps; /* jumps to it that met an invalid opcode, likewise */
    uint8_t attempts;
    bool has_shortcut;      /* its stub looks for one */
    bool is_hot;            /* its stub must come to the runtime without a trap */
    bool is_target;         /* jumps lead to it, so a patch must keep its bytes */
    bool crosses_page;      /* its stub tests the operand's last byte too */
    bool is_allocators;     /* it is part of malloc, and may touch freed blocks and margins */
    bool is_out_of_date;    /* its stub was made before that was known */
    bool has_guarded_stack; /* it is an indirect call whose push has faulted */
    bool was_patched;
    struct site_meta *_Atomic meta;
};

extern struct pool site_pool;

static inline struct site *site_by_index(uint32_t index)
{
    return pool_at(&site_pool, sizeof(struct site), index);
}

static inline uintptr_t site_address(const struct site *site)
{
    return site->instruction.address;
}

/* Counting ends here, since threads that wrote to a site for ever would take its cache line from one another. */
#define SITE_MOST_HITS 65536U

static inline void site_count_hit(struct site *site)
{
    if (unlikely(site->hits < SITE_MOST_HITS)) {
        site->hits++;
    }
}

/* The instruction is done, and is not to be run again even if logging it faults. */
static inline void site_took_effect(struct thread *thread, const struct site *site)
{
    thread->recovery_pc = instruction_end(&site->instruction);
    atomic_signal_fence(memory_order_seq_cst);
}

/* The instruction is done: go on with the next. */
static inline void site_continue(struct thread *thread, const struct site *site)
{
    thread->regs.rip = instruction_end(&site->instruction);
    thread->resume = atomic_load_explicit(&site->resume, memory_order_relaxed);
}

/* The instruction has not happened, or not all of it: go back to it. */
static inline void site_repeat(struct thread *thread, const struct site *site)
{
    const uintptr_t entry = site->entry;
    thread->regs.rip = site_address(site);
    thread->resume = entry != 0 ? entry : site_address(site);
}

/* Reserves the indexes below SITE_INDEX_FIRST, which name no instruction. False if there is no memory. */
bool sites_start(void);

struct site *site_find(uintptr_t address);

/* The site for the instruction there now, which is made if need be. The guard is open.
 * NULL if the bytes are no instruction, or there is no memory. */
struct site *site_get(uintptr_t address);

/* The program's own instruction there, whatever has been patched over it. Makes no site. Needs the runtime lock. */
bool site_decode(struct instruction *instruction, uintptr_t address);

/* Gives it the thunk that its action needs. */
bool site_make_runnable(struct site *site);

/* A quick test, which is false only if the range has no site. */
bool sites_may_lie_in(uintptr_t start, uintptr_t end);

/* The code is going away. Needs the runtime lock, and no patch there. */
void sites_forget(uintptr_t start, uintptr_t end);

#endif
