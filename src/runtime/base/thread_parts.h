/* The parts of a thread's block that belong to higher layers, in the order of those layers. */
#ifndef ICHNAEA_RUNTIME_BASE_THREAD_PARTS_H
#define ICHNAEA_RUNTIME_BASE_THREAD_PARTS_H

#include "format/records.h"
#include "runtime/arch/signals.h"
#include "runtime/base/memory.h"
#include "runtime/base/range_set.h"

#include <stdatomic.h>

#define RESTATED_SLOTS 64U

struct thread_log {
    uint8_t *cursor;
    uint8_t *limit;
    struct chunk *chunk;
    uint64_t last_time;
    uint32_t chunk_tid; /* whose records the chunk is taking */
    uint32_t next_size;
    struct chunk *held; /* the chunk that has the thread's hold, or NULL */
    uint64_t held_since;
    uint64_t goroutine;                /* 1 + its id, or 0 outside Go programs */
    uint32_t restated[RESTATED_SLOTS]; /* in a ring: objects that this chunk describes */
    struct buffer locks;               /* struct held_lock (log/sync_records.h), oldest first */
    bool has_unlogged_locks;           /* they have changed without a record */
};

/* The ranges that the thread's system call may touch; see guard/loans.h. */
struct thread_loans {
    _Atomic uint32_t serial;      /* odd while they hold */
    _Atomic uint32_t requeued_in; /* the serial of a futex wait that may have been sent to any other address */
    bool is_execing;
    struct range_set lent;
};

/* See guard/stop.h. */
struct thread_stop {
    _Atomic bool is_in_gate;
    bool has_begun;
    bool is_enforced;
    uint64_t began_ns;
    uint64_t deadline_ns;
    uint64_t ended_ns;
    uint64_t owed_ns;
    char excuse[168];
    char *interval_end; /* in the diagnostic that the excuse has become */
};

/* guard/ alone uses this. */
struct thread_guard {
    bool is_open;     /* the guard was opened for this thread, and must be closed again */
    bool may_access;  /* the runtime may touch the program's memory; kept only where assertions are on */
    bool has_faulted; /* the runtime has met the guard on this thread, as it does on a guarded stack */
    uintptr_t missed; /* where a thunk last faulted on a page that may have been moving */
    uint32_t missed_at_moves;
    uint32_t misses;
    struct buffer opened_pages; /* struct range */
    struct buffer pinned_pages; /* struct range: guarded only so that a view can be in one piece */
    struct thread_loans loans;
    struct thread_stop stop;
};

/* See unwind/memo.h. */
struct walk_memo {
    uint64_t generation;
    struct memo_slot *slots;
    uint32_t mask;
    uint32_t slots_used;
    uint32_t words_used;
};

/* Sets of line locks, a bit for each. */
struct line_set {
    uint64_t own;
    uint64_t shared;
};

/* See objects/pending_writes.h. */
struct call_writes {
    _Atomic uint32_t state; /* enum call_writes_state */
    uint32_t number;
    struct range_set ranges;
};

struct touch_state {
    struct line_set held;
    _Atomic uint64_t unlocked; /* see objects/unlocked.h */
    uint64_t unlocked_serial;
    struct call_writes writes;
    bool has_followups;
    bool is_held;            /* the instruction in hand was held back by --stall */
    bool at_break;           /* a write has just matched --break */
    struct buffer spans;     /* struct span */
    struct buffer pieces;    /* struct piece */
    struct buffer contents;  /* the pieces' old bytes */
    struct buffer followups; /* objects to attend to once the locks are released */
};

/* What access/quick.c has lately learned about an address, which spares it the walk through the index. */
struct lookup_cache_entry {
    uintptr_t address;
    uint8_t size;
    uint8_t lead;                /* how many of those bytes come before the object */
    uint8_t length;              /* and how many lie in it */
    bool is_whole;               /* they all do, and the memory is private */
    uint32_t epoch;              /* it holds while page_epoch has this value */
    const struct object *object; /* the one that the range overlaps, or NULL */
    intptr_t distance;           /* from guard_view_hint */
};

#define LOOKUP_CACHE_SIZE 128U

struct signal_actions {
    struct kernel_action of[SIGNAL_COUNT + 1];
    bool is_init; /* of a PID namespace: the kernel drops its signals that have no handler */
};

/* A signal number of ours: the deferred work is the program's rt_sigreturn. */
#define DEFERRED_SIGRETURN 0

/* A signal that arrived while the runtime ran. */
struct deferred_signal {
    siginfo_t info;
    uint64_t mask; /* the real one, before all others were blocked behind it */
    uint64_t error;
    uint64_t trap_number;
    uint64_t fault_address;
};

struct thread_signals {
    uint64_t blocked; /* the reserved signals that the program has blocked */
    uint64_t pending; /* those of them that were sent meanwhile */
    stack_t stack;    /* the program's signal stack; the real one is always ours */
    uint64_t wait_mask;
    bool waiting;         /* in sigsuspend or its like, which put wait_mask in force */
    bool interrupted;     /* by a signal that the program will not see */
    bool control_resend;  /* a control signal could not be deferred, and is to be sent again */
    bool returning;       /* the handler has looked at `control_resend` for the last time */
    bool control_pending; /* a control signal has come, and the trace's header has yet to be obeyed */
    bool was_rewound;     /* the kernel had begun the call that a control signal has sent back to its start */
    int restart;          /* see signal/restart.h */
    uint64_t call_began;  /* the ticks when that call was first made, or 0 if they are unknown */
    uint64_t call_done;   /* what it has transferred so far */
    bool has_remainder;   /* it is a sleep, of which `remainder` is left */
    struct timespec remainder;
    uintptr_t remainder_place; /* where the program wants that, or 0 */
    _Atomic bool expects_control;
    struct deferred_signal deferred;
    siginfo_t pending_info[RESERVED_SIGNAL_COUNT];
};

struct returns_state {
    struct buffer activations; /* oldest first */
    uintptr_t thrown_from;     /* rsp at the throw of an exception that is on its way, or 0 */
    uintptr_t jumping_to;      /* rsp at the target of a longjmp that is on its way, or 0 */
    uintptr_t landing_at;      /* the landing pad that an exception is about to reach, or 0 */
    uintptr_t landing_from;    /* rsp in the unwinder that chose it */
    bool is_check_due;         /* before an object is touched; see returns_check_can_wait */
};

struct thread_lifetimes {
    uintptr_t control_block;      /* where FS points; 0 unless the thread runs */
    struct buffer thread_locals;  /* thread_locals.c */
    struct buffer frame_bindings; /* frames.c */
    struct buffer strays;         /* frames.c: what other threads have found to watch on this one's stack */
    _Atomic bool has_strays;
    struct buffer kept_pages;  /* stack_pages.c */
    uint64_t pages_idle_since; /* the first trap since they were last wanted, or 0 */
    uint64_t live_frames[32];  /* access/quick.c */
};

/* sync/ alone uses this. */
struct thread_sync {
    uint64_t start_key;       /* of the SYNC_CREATE that is making this thread, or its child */
    uint32_t creator;         /* that thread's id, or its process's */
    uintptr_t interrupted_at; /* rsp, if a signal has come between a point and its function's first instruction */
    uintptr_t unlocked;       /* the last lock that it has unlocked, unless it has asked for one since */
    struct sync_memos *memos; /* NULL until they are needed */
};

/* See gate/kernel_views.h. */
struct thread_kernel_views {
    bool is_active;
    bool has_changed;
    bool is_guessed;       /* the call may touch more than was lent */
    struct buffer targets; /* what each of the call's pointers leads to */
    struct buffer copies;
};

/* See gate/futex.h. A sleep that has been woken by hand has SLEEP_WOKEN plus its result. */
enum sleep_state { SLEEP_NONE, SLEEP_IN_KERNEL, SLEEP_DISPLACED, SLEEP_WOKEN };

struct futex_sleep {
    _Atomic uint32_t state; /* enum sleep_state */
    uint32_t bits;
    uint32_t count;                /* of the waiters of a futex_waitv, or else 0 */
    uintptr_t address;             /* of the word, or of those waiters */
    _Atomic uintptr_t requeued_to; /* or 0 */
};

/* See gate/uprobes.h. */
struct uprobe_call {
    uintptr_t rsp; /* 0 unless one is under way */
    uint64_t mask;
    bool was_stepping;
    bool lifted_guard;
};

struct crash {
    uintptr_t rip;
    uintptr_t address;
};

#endif
