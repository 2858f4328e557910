/* Each thread's block: the program's registers while the runtime runs, two stacks, and what else is the thread's. */
#ifndef ICHNAEA_RUNTIME_BASE_THREAD_H
#define ICHNAEA_RUNTIME_BASE_THREAD_H

#include "format/meta.h"
#include "runtime/arch/cpu.h"
#include "runtime/arch/offsets.h"
#include "runtime/base/memory.h"
#include "runtime/base/thread_heap.h"
#include "runtime/base/thread_parts.h"

#define THREAD_STACK_SIZE ((size_t)96 << 10)

/* Usually one to an address space; a child of vfork has its own. */
struct process {
    uint32_t pid;
    uint32_t parent_pid;
    uint32_t pid_namespace; /* its inode number, or 0 if that is unknown */
    _Atomic uint32_t threads;
    bool shares_parents_memory;
    bool awaits_debugger; /* see gate/debuggers.h */
    struct process_meta *meta;
    struct signal_actions *actions;
};

struct thread {
    struct registers regs;
    uintptr_t resume; /* regs.rip, or a stub that stands in for the instruction there */
    struct thread *self;
    uintptr_t stack_top;
    const void *enter;
    uint64_t spill;
    uintptr_t thunk_rsp; /* not 0 while a thunk runs */
    uint32_t site;       /* not 0 while the runtime runs */
    uint32_t deferred;   /* not 0 if signals.deferred is to be delivered when the runtime leaves */
    _Atomic uint32_t in_use;

    uint32_t tid;
    uint64_t second_spill;

    /* For recovering from a fault in the runtime (main/rescue.h). */
    int64_t call_result;                 /* of the program's system call, from when it is made until it is in `regs` */
    uintptr_t attempt_rsp;               /* not 0 during an attempt */
    uintptr_t recovery_pc;               /* where the program can go on with `regs`, or 0 */
    const struct registers *regs_before; /* stands in for `regs` while an instruction is half done */

    uint64_t lock_owner; /* see owner_of */
    struct process *process;
    struct thread_log log;
    struct walk_memo stack_memo;
    uint32_t neighbour_hits; /* see code/neighbours.h */
    struct touch_state touch;
    struct thread_heap heap;
    struct thread_lifetimes lifetimes;
    struct thread_guard guard;
    uintptr_t clear_tid;  /* the word that the kernel clears when the thread ends */
    uintptr_t set_tid;    /* the word in which it is to find its id at its start, or 0 */
    uint64_t clone_flags; /* with which it was made */
    bool is_vfork_child;
    struct thread *vfork_parent;
    struct shared_vm_child *shared_vm_child; /* see gate/clone.c */
    uintptr_t loading;                       /* where the dynamic linker has begun to map a library */
    struct range file_mapped;                /* by musl, since the last close: it may turn out to be a library */
    uintptr_t retried_at;                    /* see patch_resolve_trap */
    uint64_t retried_generation;
    struct buffer scratch; /* for the system call in hand */
    struct thread_kernel_views kernel_views;
    uintptr_t program_fs;    /* while the decoder runs with another */
    uint32_t parked_in;      /* the last attempt to detach that it took part in */
    uint64_t debugger_waits; /* set from outside, by process/remote.c */
    struct futex_sleep sleep;
    struct uprobe_call uprobe_call;
    bool had_rseq;
    uintptr_t own_gs; /* what the program has put there */
    struct crash crash;
    struct thread_signals signals;
    struct returns_state returns;
    struct thread_sync sync;
    struct thread *next;
    struct lookup_cache_entry lookup_cache[LOOKUP_CACHE_SIZE];
};

_Static_assert(
    offsetof(struct thread, regs.gpr) == THREAD_REGS && offsetof(struct thread, regs.flags) == THREAD_FLAGS &&
        offsetof(struct thread, regs.rip) == THREAD_RIP && offsetof(struct thread, resume) == THREAD_RESUME &&
        offsetof(struct thread, self) == THREAD_SELF && offsetof(struct thread, stack_top) == THREAD_STACK_TOP &&
        offsetof(struct thread, enter) == THREAD_ENTER && offsetof(struct thread, spill) == THREAD_SPILL &&
        offsetof(struct thread, thunk_rsp) == THREAD_THUNK_RSP && offsetof(struct thread, site) == THREAD_SITE &&
        offsetof(struct thread, deferred) == THREAD_DEFERRED && offsetof(struct thread, in_use) == THREAD_IN_USE &&
        offsetof(struct thread, second_spill) == THREAD_SECOND_SPILL &&
        offsetof(struct thread, call_result) == THREAD_CALL_RESULT &&
        offsetof(struct thread, attempt_rsp) == THREAD_ATTEMPT_RSP,
    "offsets.h is out of date");

/* Set by main/ before the first block is made: where stubs and the rest enter the runtime. */
extern const void *thread_entry_point;

static inline struct thread *thread_self(void)
{
    return *(struct thread *const __seg_gs *)THREAD_SELF;
}

/* Where the program goes on when the runtime leaves. */
static inline void thread_continue_at(struct thread *thread, uintptr_t address)
{
    thread->regs.rip = address;
    thread->resume = address;
}

/* A new block, or that of a thread that has ended, marked as being inside the runtime. */
struct thread *thread_create(struct process *process);

/* The same for the first thread, which has no block to take a lock with: callers must exclude one another. The block
 * becomes the calling thread's. */
struct thread *thread_create_first(struct process *process);

/* Fills in the ids of the calling process, or of the calling thread. A new process starts with its parent's. */
void process_identify(struct process *process);
void thread_identify(struct thread *thread);

/* Gives the calling thread its signal stack and sends its system calls to the gate. A negative errno on failure. */
int64_t thread_arm(struct thread *thread);

/* Only sends its system calls to the gate. */
int64_t thread_arm_gate(void);

/* Blocks are never freed, so the list can be walked at any time. Skip those not `in_use`. */
struct thread *thread_list(void);

stack_t thread_signal_stack(const struct thread *thread);

/* The caller's block, even if the program has written GS, which takes no system call. */
struct thread *thread_in_handler(uintptr_t gs, const stack_t *signal_stack);

#endif
