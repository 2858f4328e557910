/*
 * The start of a raw trace: what to record, and the state that the traced processes and the tool share.
 *
 * A raw trace is one sparse file that every traced process maps. After the header come chunks (records.h).
 * Every "offset" is a byte offset into that file, and 0 means none.
 */
#ifndef ICHNAEA_FORMAT_HEADER_H
#define ICHNAEA_FORMAT_HEADER_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#define TRACE_MAGIC "ICHNAEA"
#define TRACE_VERSION 1U
/* A raw trace takes this version before its first checkpoint, since a reader that knows none would miss events. */
#define TRACE_VERSION_CHECKPOINTED 2U
#define TRACE_PAGE 4096U
#define TRACE_HEADER_SIZE (16U * TRACE_PAGE)
#define TRACE_DEFAULT_NAME "ichnaea.trace"
#define TRACE_DEFAULT_MAX_SIZE (UINT64_C(8) << 30)
#define TRACE_DEFAULT_DEPTH 32U
#define TRACE_MAX_DEPTH 256U
#define TRACE_MAX_EVENT_BYTES (1U << 20)
#define TRACE_MAX_SNAPSHOT_BYTES (16U << 20)

/* The absolute path of an existing raw trace to join. The runtime hides it, and its own LD_PRELOAD entry, from the
 * program when they are the last two entries of the environment, in the order LD_PRELOAD, ICHNAEA_TRACE. */
#define TRACE_ENV_JOIN "ICHNAEA_TRACE"
/* The trace that a bare preload creates. */
#define TRACE_ENV_OUTPUT "ICHNAEA_OUTPUT"

/* A process that cannot open the trace (after setuid, say) connects to the abstract Unix socket whose name is this
 * prefix followed by `token` as 16 lower-case hex digits, sends `secret`, and receives the descriptor. */
#define TRACE_SOCKET_PREFIX "ichnaea-"

/* SIGSYS, queued with this si_value, makes a process obey `paused` and `detach`. */
#define TRACE_CONTROL_SIGNAL_VALUE 0x1c4ae0c7

enum trace_layout { LAYOUT_RAW = 0, LAYOUT_SEALED = 1 };

/* The numbers are ELF's for the machine. Traces from before there was one name none, and are of x86-64. */
enum trace_architecture { ARCHITECTURE_UNNAMED = 0, ARCHITECTURE_X86_64 = 62 };

enum trace_backend { BACKEND_AUTO = 0, BACKEND_PKEY = 1, BACKEND_MPROTECT = 2 };

enum trace_option {
    OPTION_WRITES = 1U << 0,
    OPTION_CHANGES = 1U << 1,
    OPTION_NO_VALUES = 1U << 2,
    OPTION_COUNT = 1U << 3,
    OPTION_NO_PATCH = 1U << 4,
    OPTION_IN_PLACE = 1U << 5,
    OPTION_IO = 1U << 6,
    OPTION_ALLOW_IO_URING = 1U << 7,
    OPTION_PLANS = 1U << 8,     /* ask the recorder for a plan for each module */
    OPTION_WATCHES = 1U << 9,   /* there is a -w, --alloc or --break */
    OPTION_POINTERS = 1U << 10, /* some SPEC follows a pointer, so block sizes must be known */
    OPTION_ALLOC = 1U << 11,
    OPTION_IGNORE = 1U << 12,
    OPTION_ATTACHED = 1U << 13,
    OPTION_PAUSED = 1U << 14, /* some process has been paused, from the start or later */
    OPTION_TYPES = 1U << 15,  /* blocks are chosen by their type; OPTION_ALLOC is set too */
    OPTION_LOCKS = 1U << 16,
    OPTION_STALL = 1U << 17,
    /* Of heap blocks, only misuse is recorded. Without OPTION_ALLOC or OPTION_POINTERS, every block is watched. */
    OPTION_MISUSE = 1U << 24,
    OPTION_HUNTED = 1U << 26, /* a run of `hunt`, which logs every caught fault and notes a lack of a terminal */
};

/* Fixed before the first process starts, except that the runtime resolves BACKEND_AUTO and adds OPTION_PAUSED. */
struct trace_config {
    uint32_t options; /* enum trace_option */
    uint32_t backend; /* enum trace_backend */
    uint32_t depth;
    uint32_t architecture; /* enum trace_architecture */
    uint64_t ring_size;    /* 0: keep everything */
    uint64_t alloc_min;    /* inclusive */
    uint64_t alloc_max;    /* inclusive */
};

/* One moment on both clocks. Records carry ticks; readers interpolate between pairs. */
struct clock_pair {
    uint64_t ticks;
    uint64_t monotonic_ns;
};

enum diagnostic_code {
    DIAGNOSTIC_NONE = 0,
    /* Each of these makes the trace incomplete. */
    GAP_SIZE_LIMIT = 1,
    GAP_DISK_FULL = 2,
    GAP_NOT_ARMED = 3,
    GAP_NO_PLAN = 4,
    GAP_IO_URING_LIVE = 5,
    GAP_PAGE_OPEN = 6,
    GAP_DISARMED = 7,
    GAP_INSTRUCTION = 8,
    GAP_KEY_OPENED = 9,
    GAP_UNTRACED_CHILD = 10,
    GAP_KERNEL_EVENTS_LOST = 11,
    GAP_POINT_NOT_SET = 12,
    GAP_ASYNC_IO = 13,
    GAP_UNKNOWN_CALL = 14,
    GAP_MORE = 127,
    /* These tell the user something, and leave the verdict alone. */
    NOTICE_FIRST = 128,
    NOTICE_IO_URING_REFUSED = 128,
    NOTICE_BACKEND_FALLBACK = 129,
    NOTICE_BEHAVIOUR = 130,
    NOTICE_BAD_PROBE = 131,
    NOTICE_LATE_CALL = 132,
    NOTICE_UNJUDGED_SITE = 133,
    NOTICE_UNSEEN_LOCKS = 134, /* under OPTION_LOCKS: some synchronisation is missing */
    NOTICE_NO_OBJECT = 140,
    NOTICE_UNKNOWN_GO = 150,
    NOTICE_MORE = 255,
};

/* Work that only the recorder can do, so that a trace is incomplete if the recorder dies with some of it undone. */
enum recorder_task { TASK_FIND_NAMES = 1U << 0, TASK_KERNEL_EVENTS = 1U << 1, TASK_ARM_ADDRESSES = 1U << 2 };

/* Diagnostics live in the header so that a full disk cannot lose them. Equal ones share a slot. */
struct trace_diagnostic {
    _Atomic uint32_t code; /* enum diagnostic_code; stored last */
    _Atomic uint32_t count;
    uint32_t pid;   /* the first process that made it */
    char text[244]; /* a whole sentence, NUL-terminated */
};

#define TRACE_DIAGNOSTIC_SLOTS 48U
#define TRACE_SHARED_LOCKS 64U
#define TRACE_INDEX_BUCKETS 2048U

/* Orders the accesses to objects, and keeps their times rising. */
struct trace_lock {
    _Alignas(64) _Atomic uint64_t owner; /* a thread id, with its PID namespace in the upper half */
    uint64_t last_time;
    _Atomic uint64_t claimed_at; /* ticks, or 0: when a thread that has waited long asked for the next turn */
};

/* Chunks of class N have 2^N pages. */
#define CHUNK_CLASSES 16U

/* Where the sealer hands chunks back to the writers; see format/pool.h. */
struct chunk_pool {
    _Alignas(64) _Atomic uint64_t free[CHUNK_CLASSES]; /* lists: a count of changes, and below it the first page */
    _Atomic int64_t allowance[CHUNK_CLASSES];          /* bytes that writers may add to the file without waiting */
    _Atomic uint32_t active;                           /* a sealer is at work */
    _Atomic uint32_t wanted;                           /* futex: a bit for each class that a writer waits for */
    _Atomic uint32_t heartbeat;                        /* rises while the sealer makes progress */
    _Atomic uint32_t stalled_at;                       /* a writer has waited in vain for `heartbeat` to reach this */
};

struct trace_header {
    char magic[8];
    uint32_t version;
    uint32_t layout; /* enum trace_layout; a sealed trace shares only these first 16 bytes */
    uint64_t capacity;
    struct trace_config config;
    struct clock_pair started;
    struct clock_pair latest; /* refreshed as processes end; chunks carry further pairs */
    uint64_t started_realtime_ns;
    uint64_t token;
    uint64_t secret;
    uint32_t recorder_pid;      /* 0 under a bare preload */
    _Atomic uint32_t finished;  /* no process will write again */
    _Atomic uint32_t paused;    /* what `control`, --paused and the API last asked for */
    _Atomic uint32_t detach;    /* the recorder asks every process to detach */
    _Atomic uint32_t doorbell;  /* futex: raised whenever a module wants a plan or a break is hit */
    _Atomic uint32_t processes; /* how many have joined and not left */
    _Atomic uint32_t breaks;    /* how many have been hit */
    /* How many senders have seen a process running and are about to send it the control signal. A process waits for
     * this to reach 0 before it removes its handler. */
    _Atomic uint32_t control_senders;
    _Atomic uint32_t unfinished_tasks; /* enum recorder_task: those that are not done yet */
    _Atomic uint32_t checkpoint;       /* the number of the latest, or 0 */
    _Atomic uint64_t kernel_until;     /* ticks: the kernel events before this time are in the trace */

    _Alignas(64) _Atomic uint64_t end; /* where the next chunk goes; never beyond `capacity` */
    _Atomic uint64_t meta_chunk;       /* the chunk that takes new meta records */
    _Atomic uint64_t newest_module;    /* heads of lists through each record's `older` */
    _Atomic uint64_t newest_process;
    _Atomic uint64_t newest_hot_site;
    _Atomic uint64_t ring_cursor;
    _Atomic uint64_t ring_bytes;
    _Atomic uint32_t full; /* recording has stopped for want of space */
    /* Set by the runtime: some RLIMIT_AS includes room for this mapping, and for one less than this many regions of the
     * heap map. */
    _Atomic uint32_t raised_address_limit;

    /* The last id handed out. Ids start at 1. */
    _Alignas(64) _Atomic uint32_t last_object;
    _Atomic uint32_t last_stack;
    _Atomic uint32_t last_class;
    _Atomic uint32_t last_module;
    _Atomic uint32_t last_space;
    _Atomic uint32_t last_point;

    _Alignas(64) _Atomic uint64_t traps; /* page faults taken */
    _Atomic uint64_t other_traps;        /* system call and punned-byte traps */
    _Atomic uint64_t dropped;            /* events that found no room */
    _Atomic uint64_t overwritten;        /* events that the ring recycled */
    _Atomic uint64_t overwritten_until;  /* ticks: the ring has lost no event after this time */

    _Atomic uint32_t diagnostic_count; /* may exceed the slots */
    _Atomic uint32_t incomplete;       /* set by any diagnostic below NOTICE_FIRST, slot or no slot */
    struct trace_diagnostic diagnostics[TRACE_DIAGNOSTIC_SLOTS];
    _Atomic uint32_t has_watched_blocks; /* under OPTION_MISUSE, where no record need show it */

    /* For the runtime alone. */
    struct trace_lock ring_lock;
    struct trace_lock index_lock;
    struct trace_lock shared_locks[TRACE_SHARED_LOCKS];
    _Atomic uint64_t index[TRACE_INDEX_BUCKETS];
    /* A robust futex that the recorder holds while it answers requests for plans. The kernel marks it when the
     * recorder dies, which shows in every PID namespace. */
    _Atomic uint32_t mailbox_owner;
    _Atomic uint32_t plan_wait_timed_out; /* a wait for a plan has timed out since the last answer */
    _Atomic uint32_t pause_requests;      /* how often `control` has set `paused` */
    struct chunk_pool pool;
    _Atomic uint64_t newest_question;
    _Atomic uint32_t lacked_terminal;     /* under OPTION_HUNTED: some process asked for a terminal, and had none */
    _Atomic uint32_t has_locked_programs; /* some process has put an fcntl lock on an executable file */
    _Atomic uint64_t newest_exec_request;
    _Atomic uint64_t stall_spent_until; /* ticks: see access/stall.c */
};

_Static_assert(sizeof(struct trace_header) <= TRACE_HEADER_SIZE, "the header outgrew its pages");

static inline bool trace_version_is_known(uint32_t version, uint32_t layout)
{
    return version == TRACE_VERSION || (version == TRACE_VERSION_CHECKPOINTED && layout == LAYOUT_RAW);
}

#endif
