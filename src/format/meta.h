/*
 * Records in meta chunks: what events refer to by id. A ring never recycles them.
 *
 * A record's head has type META_PENDING until it is filled in. Atomic fields go on changing afterwards.
 */
#ifndef ICHNAEA_FORMAT_META_H
#define ICHNAEA_FORMAT_META_H

#include "format/crash.h"
#include "format/records.h"

#include <stddef.h>

enum meta_type {
    META_PENDING = 64,
    META_RUN = 65,
    META_PROCESS = 66,
    META_MODULE = 67,
    META_MAPPING = 68,
    META_STACK = 69,
    META_CLASS = 70,
    META_POINT = 71,
    META_PLAN = 72, /* plan.h; of no use to readers */
    META_COUNT = 73,
    META_SITE = 74,
    META_SHARED = 75,       /* of no use to readers */
    META_QUESTION = 76,     /* site_question.h; of no use to readers */
    META_CRASH = 77,        /* crash.h */
    META_EXEC_REQUEST = 78, /* exec_request.h; of no use to readers */
};

enum run_text {
    RUN_ARGUMENT = 1,
    RUN_DEBUG_DIR = 2,
    RUN_SPEC = 3,
    RUN_DIRECTORY = 4,
    RUN_REQUEST = 5,
    RUN_TYPE_SITE = 6, /* with tabs between: "taken" or "unjudged", a --type as typed, FILE:LINE and a function */
    RUN_HOST = 7,      /* the name of the machine */
    RUN_ID = 8,        /* a random UUID */
};

/* One fact about how the recording was started. */
struct run_meta {
    _Atomic uint32_t head;
    uint32_t what; /* enum run_text */
    char text[];
};

enum process_state {
    PROCESS_RUNNING = 1, /* in a finished trace: killed, so there are no last contents */
    PROCESS_EXITED = 2,
    PROCESS_CRASHED = 3,  /* by a fatal signal that we saw */
    PROCESS_EXECING = 4,  /* in a finished trace: the new program, `next_program`, could not be traced */
    PROCESS_REPLACED = 5, /* by exec; a newer record has the same pid */
    PROCESS_DETACHED = 6,
};

/* Where a process was when its fatal signal came. A ring or a full trace may lose the event, but not this. */
struct process_crash {
    uint64_t address; /* of a fault */
    uint32_t stack;
    uint32_t tid;
    int32_t code; /* si_code */
};

/* One program in one process. */
struct process_meta {
    _Atomic uint32_t head;
    uint32_t pid;
    uint64_t older;
    uint32_t parent_pid;
    uint32_t space;
    uint32_t parent_space; /* after fork: the space whose mappings it starts with. A vfork child shares `space` */
    _Atomic uint32_t state;
    _Atomic uint32_t break_tid; /* the thread that waits at a --break */
    uint16_t signal;            /* that it died of, as it saw itself or as the recorder's wait said; or 0 */
    uint8_t outlived;           /* 1 if the recording ended while it ran, so PROCESS_RUNNING does not mean killed */
    uint8_t obstacle;           /* PROCESS_EXECING: an enum exec_obstacle, if one is known */
    char name[16];
    union {
        char next_program[104];     /* PROCESS_EXECING: the end of the path, if it is longer */
        struct process_crash crash; /* PROCESS_CRASHED, unless `signal` is 0 */
        uint64_t injected_runtime;  /* while `break_tid` is set: its address if no linker knows of it, or 0 */
    };
    uint32_t pid_namespace; /* the inode number of the PID namespace of `pid`, or 0 if it is unknown */
    uint8_t has_exit_status;
    uint8_t exit_status;
    uint64_t caught_crash; /* the offset of the crash_meta of the last fault that its handler got, or 0 */
};

/* Release 0.1.0 wrote no more than this. */
#define PROCESS_META_LEAST_SIZE offsetof(struct process_meta, pid_namespace)

enum plan_state { PLAN_UNASKED = 0, PLAN_WANTED = 1, PLAN_READY = 2 };

#define MODULE_BUILD_ID_MAX 32U

/* One ELF file, however often and wherever it is loaded. It is also the mailbox: the runtime sets PLAN_WANTED and
 * rings the doorbell; the recorder stores `plan`, then PLAN_READY, and wakes the futex `plan_state`. */
struct module_meta {
    _Atomic uint32_t head;
    uint32_t id;
    uint64_t older;
    uint64_t plan; /* the offset of a plan_meta, or 0 if there is nothing to do */
    _Atomic uint32_t plan_state;
    uint32_t pid; /* the first to load it: /proc/PID/root leads to `path` from another mount namespace */
    uint64_t device;
    uint64_t inode;
    uint64_t modified_ns;
    uint32_t is_program;
    uint32_t build_id_size;
    uint8_t build_id[MODULE_BUILD_ID_MAX];
    char path[]; /* absolute, or "[vdso]" */
};

/* Where a space has a module from `time` on, until a later mapping covers the same addresses. */
struct mapping_meta {
    _Atomic uint32_t head;
    uint32_t module;
    uint32_t space;
    uint32_t reserved;
    uint64_t time;
    uint64_t bias;
    uint64_t start;
    uint64_t end;
};

/* A frame is a module id and an address as the ELF file counts them; with module 0, a plain address. An exact frame
 * names the instruction itself. Any other is a return address, to be looked up one byte earlier. */
#define FRAME_EXACT (UINT64_C(1) << 47)
#define FRAME_MAKE(module, address) ((uint64_t)(module) << 48 | ((address) & (FRAME_EXACT - 1)))
#define FRAME_MODULE(frame) ((uint32_t)((frame) >> 48))
#define FRAME_ADDRESS(frame) ((frame) & (FRAME_EXACT - 1))

/* Equal stacks may have several ids, since each process interns its own. */
struct stack_meta {
    _Atomic uint32_t head;
    uint32_t id;
    uint64_t frames[]; /* innermost first; as many as the record's size holds */
};

enum class_origin {
    ORIGIN_VARIABLE = 1,
    ORIGIN_THREAD_LOCAL = 2,
    ORIGIN_ADDRESS = 3,
    ORIGIN_POINTER = 4,
    ORIGIN_ALLOC = 5,
    ORIGIN_REGISTERED = 6,
    ORIGIN_MARKED_POINTER = 7,
    ORIGIN_LOCAL = 8,          /* ICHNAEA_LOCAL */
    ORIGIN_FRAME_VARIABLE = 9, /* a local or an argument that a SPEC names */
    ORIGIN_FRAME = 10,         /* --frame */
};

enum class_flag {
    CLASS_BREAK = 1U << 0,
    CLASS_BREAK_ON_VALUE = 1U << 1,
    CLASS_TYPE_GIVEN = 1U << 2, /* the second string is the TYPE[+OFFSET] of an --as */
    CLASS_INFERRED = 1U << 3,   /* --type took the objects for the type that was inferred for their block */
    CLASS_MEMBER = 1U << 4,     /* the objects are members in heap blocks */
};

/* What the objects made by one SPEC match or one annotation have in common. */
struct class_meta {
    _Atomic uint32_t head;
    uint32_t id;
    uint32_t origin;     /* enum class_origin */
    uint32_t module;     /* whose debug info has the type, or 0 */
    uint64_t type_key;   /* names the type in that debug info (src/symbols), or 0 to go by the type's name */
    uint64_t condition;  /* with CLASS_BREAK_ON_VALUE: the file offset of one (condition.h), in a META_PLAN record */
    uint32_t flags;      /* enum class_flag */
    uint16_t bit_offset; /* a bitfield's first bit in the object's first byte */
    uint16_t bit_size;   /* 0 unless it is a bitfield */
    /* Two NUL-terminated strings. The first is the objects' name. The second is empty; or without a `type_key`, a C
     * type name; or with one, a shape (symbols/type_shape.h). Under ORIGIN_FRAME it is a layout
     * (symbols/frame_layout.h). */
    char strings[];
};

enum point_kind { POINT_PROBE = 1, POINT_CALL = 2 };

/* A probe site or a traced function. */
struct point_meta {
    _Atomic uint32_t head;
    uint32_t id;
    uint32_t kind; /* enum point_kind */
    uint32_t module;
    uint64_t address;
    uint32_t signed_args; /* a bit for each signed argument of a probe */
    uint16_t float_args;  /* likewise for each float */
    uint16_t double_args; /* and each double */
    char name[];          /* "provider:name", or the function's */
};

/* Under --count: the accesses by one instruction or system call to one object. Several may share a key: add them. */
struct count_meta {
    _Atomic uint32_t head;
    uint32_t object;
    uint32_t stack;
    uint32_t via;
    _Atomic uint64_t reads;
    _Atomic uint64_t writes;
    _Atomic uint64_t updates;
};

enum site_fate {
    SITE_TRAPPING = 0, /* never hot enough to patch, or --no-patch */
    SITE_PATCHED = 1,
    SITE_REDIRECTED = 2,  /* it touches only neighbours, and reaches them by a shortcut */
    SITE_UNPATCHABLE = 3, /* no jump fits, or its code is not read-only file text */
    SITE_UNDONE = 4,      /* its patch caused more traps than it saved */
};

/* Where the time went: one instruction that trapped, summed over all processes. */
struct site_meta {
    _Atomic uint32_t head;
    _Atomic uint32_t fate; /* enum site_fate */
    uint64_t index_next;
    uint64_t frame;
    uint64_t neighbour; /* as a frame: the last unwatched address that it was seen to touch, or 0 */
    _Atomic uint64_t traps;
    _Atomic uint64_t neighbour_hits; /* handled accesses that touched no object; patched sites add in steps of 256 */
    uint64_t older_hot;
    _Atomic uint32_t hot;
    uint32_t is_syscall;
};

/* Gives an object in shared memory one id in every process. */
struct shared_meta {
    _Atomic uint32_t head;
    uint32_t object;
    uint64_t index_next;
    uint64_t device;
    uint64_t inode;
    uint64_t file_offset;
    uint64_t name_hash;
    uint32_t size;
    _Atomic uint32_t holders;
};

#endif
