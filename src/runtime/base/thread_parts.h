/* The parts of a thread's block that belong to higher layers, in the order of those layers. */
#ifndef ICHNAEA_RUNTIME_BASE_THREAD_PARTS_H
#define ICHNAEA_RUNTIME_BASE_THREAD_PARTS_H

#include "format/records.h"
#include "runtime/arch/signals.h"
#include "runtime/base/memory.h"

#include <stdatomic.h>

#define RESTATED_SLOTS 64U

struct thread_log {
    uint8_t *cursor;
    uint8_t *limit;
    struct chunk *chunk;
    uint64_t last_time;
    uint32_t chunk_tid; /* whose records the chunk is taking */
    uint32_t next_size;
    uint32_t restated[RESTATED_SLOTS]; /* in a ring: objects that this chunk describes */
};

/* guard/ alone uses this. */
struct thread_guard {
    bool is_open;                /* the guard was opened for this thread, and must be closed again */
    bool may_access;             /* the runtime may touch the program's memory; kept only where assertions are on */
    bool has_faulted;            /* the runtime has met the guard on this thread, as it does on a guarded stack */
    _Atomic uintptr_t in_use[2]; /* the addresses of its view, and of its read or write; see guard/mirror.c */
    struct buffer opened_pages;
};

/* Sets of line locks, a bit for each. */
struct line_set {
    uint64_t own;
    uint64_t shared;
};

struct touch_state {
    struct line_set held;
    bool has_followups;
    bool at_break;           /* a write has just matched --break */
    struct buffer spans;     /* struct span */
    struct buffer pieces;    /* struct piece */
    struct buffer contents;  /* the pieces' old bytes */
    struct buffer followups; /* objects to attend to once the locks are released */
};

/* What access/quick.c has lately learned about an address, which spares it the walk through the index. */
struct lookup_cache_entry {
    uintptr_t address;
    uint32_t size;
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
    int restart;          /* see signal/restart.h */
    struct deferred_signal deferred;
    siginfo_t pending_info[RESERVED_SIGNAL_COUNT];
};

struct returns_state {
    struct buffer activations; /* oldest first */
    uintptr_t thrown_from;     /* rsp at the throw of an exception that is on its way, or 0 */
    uintptr_t jumping_to;      /* rsp at the target of a longjmp that is on its way, or 0 */
};

struct thread_heap {
    struct site_memo *site_memo;
    struct buffer resized; /* struct object: those that were in the block that realloc is resizing */
    uint32_t pool_depth;   /* how many marked allocators are on the stack */
};

struct thread_lifetimes {
    uintptr_t control_block;      /* where FS points; 0 unless the thread runs */
    struct buffer thread_locals;  /* thread_locals.c */
    struct buffer frame_bindings; /* frames.c */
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
