/*
 * Only glibc's dynamic linker can preload the runtime. A thread that is about to run any other program asks the
 * recorder to follow its exec with ptrace, and to inject the runtime before the program's first instruction.
 */
#ifndef ICHNAEA_FORMAT_EXEC_REQUEST_H
#define ICHNAEA_FORMAT_EXEC_REQUEST_H

#include "format/meta.h"

/* Why a program cannot be traced. */
enum exec_obstacle {
    OBSTACLE_NONE = 0,
    OBSTACLE_SETUID = 1,
    OBSTACLE_SETGID = 2,
    OBSTACLE_CAPABILITIES = 3,
    OBSTACLE_PRIVILEGED = 4, /* the exec gives privileges for a reason that is not the file's */
    OBSTACLE_32_BIT = 5,
    OBSTACLE_FOREIGN = 6,
    OBSTACLE_PACKED = 7,
    OBSTACLE_MALFORMED = 8,
    OBSTACLE_NO_RECORDER = 9,
    OBSTACLE_DEBUGGED = 10,
    OBSTACLE_NO_PTRACE = 11,
    OBSTACLE_NOT_INJECTED = 12,
};

/* The runtime links it and rings the doorbell. The recorder seizes the thread, or stores `obstacle`; then it stores
 * PLAN_READY, and wakes `state`. */
struct exec_request {
    _Atomic uint32_t head;
    _Atomic uint32_t state; /* enum plan_state */
    uint64_t older;
    uint64_t process;       /* the offset of the thread's process_meta */
    uint64_t trace_address; /* where the thread has the trace, by which the recorder knows that it has the right one */
    uint32_t tid;           /* in the thread's own PID namespace */
    _Atomic uint32_t obstacle;
    /* The exec has failed, or the thread has stopped waiting. The recorder lets go of it at its next stop. */
    _Atomic uint32_t withdrawn;
};

/* Words that follow a program's name, such as "is setuid". NULL if the number names no obstacle. */
static inline const char *exec_obstacle_text(unsigned obstacle)
{
    static const char *const texts[] = {
        [OBSTACLE_SETUID] = "is setuid",
        [OBSTACLE_SETGID] = "is setgid",
        [OBSTACLE_CAPABILITIES] = "has file capabilities",
        [OBSTACLE_PRIVILEGED] = "starts with raised privileges",
        [OBSTACLE_32_BIT] = "is a 32-bit program",
        [OBSTACLE_FOREIGN] = "is for another processor",
        [OBSTACLE_PACKED] = "is packed with UPX",
        [OBSTACLE_MALFORMED] = "is a malformed ELF file",
        [OBSTACLE_NO_RECORDER] = "does not use glibc's dynamic linker, and no recorder was there to load the runtime",
        [OBSTACLE_DEBUGGED] = "does not use glibc's dynamic linker, and a debugger kept the recorder from using ptrace",
        [OBSTACLE_NO_PTRACE] = "does not use glibc's dynamic linker, and the recorder may not use ptrace on it",
        [OBSTACLE_NOT_INJECTED] = "does not use glibc's dynamic linker, and the runtime could not be copied into it",
    };
    return obstacle < sizeof texts / sizeof texts[0] ? texts[obstacle] : NULL;
}

#endif
