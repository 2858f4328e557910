/* One thing that happened. An event and its bytes are valid until the next one is read. */
#ifndef ICHNAEA_TRACE_MODEL_EVENT_H
#define ICHNAEA_TRACE_MODEL_EVENT_H

#include "trace/model/entities.h"
#include "trace/model/sync.h"

/* Sealed traces store these numbers. */
enum event_kind {
    EVENT_READ = 0,
    EVENT_WRITE = 1,
    EVENT_UPDATE = 2,
    EVENT_UNSEEN = 3, /* its thread is the one that noticed the change; its stack is empty */
    EVENT_WATCH = 4,
    EVENT_UNWATCH = 5,
    EVENT_MARK = 6,
    EVENT_PROBE = 7,
    EVENT_KERNEL = 8,
    EVENT_CALL = 9,
    EVENT_RETURN = 10,
    EVENT_SYSCALL = 11,
    EVENT_SIGNAL = 12,
    EVENT_SYNC = 13,
    EVENT_KIND_COUNT = 14,
    /* A change of contents that is not an event, and is only yielded on request: the bytes became `after` through a
     * write that the user left out, during a pause, or in a ring's snapshot. It has the seq of the event before it. */
    EVENT_CONTENTS = 31,
};

enum event_flag {
    EVENT_ATOMIC = 1U << 0,
    EVENT_FREED = 1U << 1,    /* an access after free(), or the unwatch by free() */
    EVENT_INFERRED = 1U << 2, /* found by comparing contents around a system call, or a container's move */
    EVENT_BREAK = 1U << 3,    /* --break stopped the process here */
    EVENT_UNWOUND = 1U << 4,  /* a return by longjmp or an exception: there is no result */
    EVENT_AT_EXIT = 1U << 5,  /* an unwatch because the last process that had the object left */
    EVENT_LATE = 1U << 6, /* a system call, or its read, that is timed at the return rather than at the entry. A watch
                             or an unwatch that is timed at the block's first misuse */
    EVENT_OUTSIDE = 1U << 7,  /* a write that lies wholly outside its heap block */
    EVENT_UNDERRUN = 1U << 8, /* with EVENT_OUTSIDE: before the block */
    EVENT_AGAIN = 1U << 9,    /* an unwatch by a free of what was free already */
    EVENT_HELD = 1U << 10,    /* --stall held the access back, from the thread's last SYNC_STALL until now */
    EVENT_CAUGHT = 1U << 13,  /* a signal that went to the program's own handler before the process ended */
};

#define EVENT_MAX_ARGS 32U

struct kernel_field {
    const char *name;
    const char *value;
    bool is_number; /* `value` is then a valid JSON integer */
};

/* The part of an event that is not about an object's bytes. */
struct event_detail {
    const char *name;          /* never NULL */
    const struct point *point; /* probe, call, return; else NULL */
    uint32_t arg_count;        /* of words: see print/passed_value.h. A signal's are its registers */
    uint32_t unreadable_args;  /* a bit for each */
    uint64_t args[EVENT_MAX_ARGS];
    int64_t result;       /* return, syscall; a signal's si_code */
    uint64_t duration_ns; /* return, syscall */
    const char *path;     /* syscall; or NULL */
    const char *new_path; /* a rename's target; or NULL */
    uint64_t file_offset; /* syscall; or IO_UNKNOWN */
    uint64_t length;      /* syscall; or IO_UNKNOWN */
    uint64_t address;     /* of a signal's fault */
    uint32_t field_count;
    const struct kernel_field *fields;
};

#define LARGEST_SCALAR 16U
#define ADJACENT_MAX_BYTES 127U

/* The bytes just before and after an access that are needed to read it: the rest of a scalar that it covers in part,
 * and what says how to read a value, such as the tag of a Rust enum. */
struct adjacent_bytes {
    uint8_t lead_size;
    uint8_t trail_size;
    uint8_t lead[ADJACENT_MAX_BYTES];
    uint8_t trail[ADJACENT_MAX_BYTES];
};

struct event {
    uint64_t seq;     /* from 1 */
    uint64_t time_ns; /* since recording started; never falls */
    enum event_kind kind;
    uint16_t flags;              /* enum event_flag */
    uint16_t via;                /* a system call number, or ACCESS_VIA_CPU */
    const struct thread *thread; /* never NULL */
    const struct stack *stack;   /* never NULL */
    const struct object *object; /* never NULL up to EVENT_UNWATCH; a syscall's buffer may have one */
    uint32_t offset; /* with EVENT_OUTSIDE it is at least the object's size, so it is in no field; see event_offset */
    uint32_t size;
    uint32_t kept;         /* bytes in each value: less than `size` if truncated, 0 under --no-values */
    const uint8_t *before; /* a read's value, or `old`; NULL if not kept */
    const uint8_t *after;  /* `new`, or a watch's first contents; for a read, the same as `before`; NULL if not kept */
    const uint8_t *loaded; /* NULL unless an update computed from an older value than `before` */
    const struct adjacent_bytes *adjacent; /* NULL if there are none, or they are unknown */
    const uint8_t *known; /* NULL, or for each byte of the values whether it is known; no recorded event has it */
    const struct event_detail *detail; /* not NULL from EVENT_MARK to EVENT_SYNC */
    const struct sync *sync;           /* not NULL for EVENT_SYNC. If it lies in `object`, it starts at `offset` */
    const struct held_locks *locks;    /* of a read, write or update; NULL if its thread was not seen to take any */
    uint64_t goroutine; /* 0 outside Go programs; else 1 + its id, which is 0 for the runtime's own work */
};

/* What nearly every event is: an instruction's read, write or update of up to 8 bytes, with no other part. Its tables'
 * rows are given by index. */
struct plain_access {
    uint64_t time_ns;
    uint64_t before;
    uint64_t after;
    uint64_t goroutine;
    uint32_t thread;
    uint32_t object;
    uint32_t offset;
    struct plain_site {
        uint32_t stack;
        uint16_t flags; /* enum event_flag */
        uint8_t kind;   /* enum event_kind */
        uint8_t size;
    } site;
};

/* A read, write, update or unseen change. */
static inline bool event_is_access(const struct event *event)
{
    return event->kind <= EVENT_UNSEEN;
}

/* A write, update or unseen change. */
static inline bool event_is_store(const struct event *event)
{
    return event->kind != EVENT_READ && event_is_access(event);
}

/* Where the event's bytes start, from the start of its object. */
static inline int64_t event_offset(const struct event *event)
{
    return event->flags & EVENT_UNDERRUN ? (int64_t)event->object->size - event->offset : event->offset;
}

static inline uint64_t event_address(const struct event *event)
{
    return event->object->address + (uint64_t)event_offset(event);
}

enum misuse_kind { MISUSE_NONE, MISUSE_OUTSIDE, MISUSE_AFTER_FREE, MISUSE_DOUBLE_FREE, MISUSE_KIND_COUNT };

/* Without --misuse, a read after free may also be a vector that libc loaded for the sake of a neighbour. */
static inline enum misuse_kind event_misuse(const struct event *event)
{
    if (event->kind == EVENT_UNWATCH) {
        return event->flags & EVENT_AGAIN ? MISUSE_DOUBLE_FREE : MISUSE_NONE;
    }
    if (event->kind > EVENT_UPDATE) {
        return MISUSE_NONE;
    }
    return event->flags & EVENT_OUTSIDE ? MISUSE_OUTSIDE : event->flags & EVENT_FREED ? MISUSE_AFTER_FREE : MISUSE_NONE;
}

/* When an EVENT_SYSCALL was entered. */
static inline uint64_t event_start_ns(const struct event *event)
{
    const uint64_t duration_ns = event->flags & EVENT_LATE ? event->detail->duration_ns : 0;
    return duration_ns < event->time_ns ? event->time_ns - duration_ns : 0;
}

/* A store that changed a watched bit, or may have because its values were not all kept. */
bool event_changes(const struct event *event);

/* Copies what a range of the object held before or after the event, from its values and its adjacent bytes. False if
 * they do not have all of it. */
bool event_copy_bytes(const struct event *event, int64_t offset, uint32_t size, bool after, uint8_t *out);

const char *event_kind_name(enum event_kind kind);
bool event_kind_parse(const char *name, enum event_kind *kind);

/* Whether an EVENT_SIGNAL is a fault whose address is known. That may be 0. */
bool signal_has_address(const struct event_detail *detail);
/* "rax" and so on, for an enum crash_register. */
const char *register_name(unsigned number);

/* The kernel's name for a system call, or NULL. */
const char *syscall_name(unsigned number);
#endif
