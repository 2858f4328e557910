/*
 * How the recorder hands a running process's threads to the runtime.
 *
 * With every thread stopped, the recorder fills in `request`, pushes an attach_frame on each thread's stack and points
 * the thread at `entry`. Last it stores `threads`, and lets them all run. If the recorder dies halfway, `threads` stays
 * 0, and each thread restores its frame and resumes the program untraced.
 *
 * A program that has just been given the runtime at its exec has one thread and no state to keep. The recorder fills in
 * `request`, and points the thread at `exec_entry`.
 */
#ifndef ICHNAEA_FORMAT_ATTACH_H
#define ICHNAEA_FORMAT_ATTACH_H

#include "format/header.h"

#include <elf.h>

/* The symbol of the struct attach_abi. Every release exports this name, so that a recorder recognises any runtime. */
#define ATTACH_ABI_SYMBOL "ichnaea_attach_door"
/* musl's pointer to its struct r_debug. */
#define MUSL_DEBUG_SYMBOL "_dl_debug_addr"
#define ATTACH_VERSION (TRACE_VERSION << 16 | 4U)
#define ATTACH_PATH_MAX 4096U
#define ATTACH_RED_ZONE 128U
#define INJECTION_MAX_SEGMENTS 256U

/* What the kernel leaves in rax while it has yet to decide between EINTR and making the call again. */
enum restart_code {
    RESTART_IF_ASKED = -512, /* unless a handler without SA_RESTART runs */
    RESTART_ALWAYS = -513,
    RESTART_IF_UNHANDLED = -514,
    RESTART_REMAINDER = -516, /* likewise, but through restart_syscall, which knows how much time is left */
};

enum attach_outcome {
    ATTACH_UNDECIDED = 0,
    ATTACH_DONE = 1,
    ATTACH_NO_TRACE = 2,
    ATTACH_NO_MEMORY = 3,
    ATTACH_NO_DISPATCH = 4,
};

struct attach_request {
    uint64_t attempt_id;      /* identifies this attempt, so that frames of an abandoned one are ignored */
    _Atomic uint32_t threads; /* how many threads will run `entry`; 0 until all have their frames */
    _Atomic uint32_t outcome; /* enum attach_outcome */
    _Atomic uint32_t arrived;
    _Atomic uint32_t failure; /* enum attach_outcome: what some thread ran into */
    uint64_t has_io_uring;    /* whether the process has an io_uring */
    uint64_t released_ns;     /* CLOCK_MONOTONIC, when the threads went on */
    uint64_t side_stacks;     /* a mapping that holds the frames, which the runtime frees; or 0 */
    uint64_t side_stacks_size;
    int64_t rseq_offset; /* of the threads' rseq areas from their FS base, where the runtime was injected */
    uint64_t rseq_size;
    uint64_t first_instruction;       /* for `exec_entry` */
    uint64_t auxv[128];               /* as in /proc/PID/auxv */
    char trace[ATTACH_PATH_MAX + 64]; /* "token:secret:path", with the first two in hex */
    char library[ATTACH_PATH_MAX];    /* what the programs that it starts are to preload */
};

/* What a dynamic linker would have known. The recorder fills it in when it injects the runtime. */
struct injection {
    uint64_t decoder; /* the address of its first page; 0 if the runtime was not injected */
    char decoder_path[ATTACH_PATH_MAX];
    uint64_t program_bias;
    uint64_t segment_count;
    Elf64_Phdr segments[INJECTION_MAX_SEGMENTS]; /* the program's */
};

struct attach_abi {
    uint32_t version;
    uint32_t reserved;
    const void *entry;
    struct trace_header *const *trace; /* where the runtime keeps its trace's address, or NULL while it has none */
    _Atomic uint64_t detach_ns;        /* how long the last detach held the threads; 0 until it is over */
    _Atomic uint32_t busy;             /* a detach is under way */
    _Atomic uint32_t broken;           /* the runtime has faulted, and its state is not to be trusted again */
    const void *exec_entry;
    struct injection *injection;
    struct attach_request request;
};

/* The state with which a thread resumes the program. It ends ATTACH_RED_ZONE bytes below the program's stack
 * pointer or, where the program's stacks have no room to spare, at the top of a side stack. */
struct attach_frame {
    uint64_t attempt_id;
    int64_t restart; /* an enum restart_code if `rip` is back on an interrupted system call, else 0 */
    uint64_t mask;
    uint64_t gpr[16]; /* numbered as the instruction set does */
    uint64_t flags;
    uint64_t rip;
};

#endif
