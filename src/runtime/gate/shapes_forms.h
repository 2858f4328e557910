/*
 * The language of format/syscalls.def, and what its interpreters share.
 *
 * A row is a short list of shapes. One walk over them serves both visits: before the call it yields all that the call
 * may touch, and after it, what the result says that the call did touch. Null pointers yield nothing.
 */
#ifndef ICHNAEA_RUNTIME_GATE_SHAPES_FORMS_H
#define ICHNAEA_RUNTIME_GATE_SHAPES_FORMS_H

#include "kernel/structs.h"
#include "runtime/gate/shapes.h"

enum shape_form {
    FORM_END,
    FORM_NO_MEMORY,
    FORM_COMPARED,
    FORM_FIXED,
    FORM_ARRAY,
    FORM_TRANSFER,
    FORM_STRING,
    FORM_STRINGS,
    FORM_WITH_LENGTH,
    FORM_SELF_SIZED,
    FORM_REQUEST,
    /* shapes_io.c */
    FORM_VECTOR,
    FORM_REMOTE_VECTOR,
    FORM_PIPE_VECTOR,
    FORM_SOCKET_BUFFER,
    FORM_SENT_MESSAGE,
    FORM_RECEIVED_MESSAGE,
    FORM_SENT_MESSAGES,
    FORM_RECEIVED_MESSAGES,
    FORM_POLL_ARRAY,
    FORM_DESCRIPTOR_SETS,
    FORM_COUNTDOWN,
    /* shapes_structs.c */
    FORM_ATTRIBUTE_VALUE,
    FORM_CAPABILITIES,
    FORM_CHILD_STATE,
    FORM_CLONE_ARGUMENTS,
    FORM_CLONE_IDS,
    FORM_FILE_HANDLE,
    FORM_FILTER_PROGRAM,
    FORM_FUTEX_PAIR,
    FORM_FUTEX_VECTOR,
    FORM_INTERFACE_LIST,
    FORM_IO_BLOCKS,
    FORM_NODE_MASK,
    FORM_PAGE_VECTOR,
    FORM_RECEIVED_QUEUE_MESSAGE,
    FORM_SENT_QUEUE_MESSAGE,
    FORM_SIGSET_PAIR,
    FORM_SOCKET_FILTER,
};

/* The results with which a call has written a fixed-size output. */
enum shape_condition { IF_SUCCESS, IF_POSITIVE, IF_ANY_RESULT, IF_INTERRUPTED, IF_RELATIVE_SLEEP_INTERRUPTED };

enum request_family {
    FAMILY_ARCH_PRCTL,
    FAMILY_EPOLL_CTL,
    FAMILY_FCNTL,
    FAMILY_FSCONFIG,
    FAMILY_FUTEX,
    FAMILY_IOCTL,
    FAMILY_KEYCTL,
    FAMILY_LANDLOCK_RULE,
    FAMILY_MODIFY_LDT,
    FAMILY_MSGCTL,
    FAMILY_PRCTL,
    FAMILY_PTRACE,
    FAMILY_REBOOT,
    FAMILY_SECCOMP,
    FAMILY_SEMCTL,
    FAMILY_SHMCTL,
    FAMILY_SYSFS,
    FAMILY_SYSLOG,
};

/* Holds no pointers, so that the tables need no relocation when the library is loaded. */
struct shape {
    uint8_t form;      /* enum shape_form */
    uint8_t use;       /* enum span_use */
    uint8_t pointer;   /* the argument that points to the memory */
    uint8_t count;     /* the argument that sizes it */
    uint16_t size;     /* in bytes, of the whole or of an element */
    uint8_t condition; /* enum shape_condition */
    uint8_t family;    /* enum request_family */
};

#define SPAN_UPDATE (SPAN_READ | SPAN_WRITE | SPAN_ATOMIC)
#define SHAPE(name, ...)                                                                                               \
    {                                                                                                                  \
        .form = FORM_##name, __VA_ARGS__                                                                               \
    }

#define NO_MEMORY SHAPE(NO_MEMORY, .use = 0)
/* The call may write more than the row says, so the gate compares contents. */
#define COMPARED SHAPE(COMPARED, .use = 0)

/* One value of a type. */
#define IN(at, type) SHAPE(FIXED, .use = SPAN_READ, .pointer = (at), .size = sizeof(type))
#define OUT(at, type) OUT_IF(SUCCESS, at, type)
#define OUT_IF(when, at, type)                                                                                         \
    SHAPE(FIXED, .use = SPAN_WRITE, .pointer = (at), .size = sizeof(type), .condition = IF_##when)
#define ATOMIC_WORD(at) SHAPE(FIXED, .use = SPAN_UPDATE, .pointer = (at), .size = sizeof(uint32_t))

/* As many elements as argument `n` says. */
#define IN_ARRAY(at, n, type) SHAPE(ARRAY, .use = SPAN_READ, .pointer = (at), .count = (n), .size = sizeof(type))
#define OUT_ARRAY(at, n, type) SHAPE(ARRAY, .use = SPAN_WRITE, .pointer = (at), .count = (n), .size = sizeof(type))

/* As many elements as the result says, and at most argument `n`; the vectors are `n` iovecs. */
#define SENDS(at, n) SHAPE(TRANSFER, .use = SPAN_READ, .pointer = (at), .count = (n), .size = 1)
#define RECEIVES(at, n, type) SHAPE(TRANSFER, .use = SPAN_WRITE, .pointer = (at), .count = (n), .size = sizeof(type))
#define SENDS_VECTOR(at, n) SHAPE(VECTOR, .use = SPAN_READ, .pointer = (at), .count = (n))
#define RECEIVES_VECTOR(at, n) SHAPE(VECTOR, .use = SPAN_WRITE, .pointer = (at), .count = (n))
/* Buffers in the process that argument 0 names, which may be the caller's. */
#define REMOTE_VECTOR(at, n, how) SHAPE(REMOTE_VECTOR, .use = (how), .pointer = (at), .count = (n))

/* A string of at most PATH_MAX bytes, or of at most `limit`; a list of strings that ends with a null pointer. */
#define STRING(at) SHORT_STRING(at, 4096)
#define SHORT_STRING(at, limit) SHAPE(STRING, .pointer = (at), .size = (limit))
#define STRINGS(at) SHAPE(STRINGS, .pointer = (at))

/* Argument `n` points to a socklen_t, which gives the room on entry and the full length on return. */
#define OUT_WITH_LENGTH(at, n) SHAPE(WITH_LENGTH, .pointer = (at), .count = (n))

/* A struct that holds its own size, as 32 bits: at `offset`; or first, with its room in argument `n`. */
#define IN_SELF_SIZED(at, offset) SHAPE(SELF_SIZED, .use = SPAN_READ, .pointer = (at), .size = (offset))
#define OUT_SELF_SIZED(at, n) SHAPE(SELF_SIZED, .use = SPAN_WRITE, .pointer = (at), .count = (n))

/* Argument `n` selects a row of shapes_requests.c. */
#define BY_REQUEST(n, name) SHAPE(REQUEST, .count = (n), .family = FAMILY_##name)

/* A timeout that the kernel replaces with the time left. */
#define COUNTDOWN(at) SHAPE(COUNTDOWN, .pointer = (at))

/* Layouts that belong to one call or two; the function that walks each describes it. */
#define SPECIAL(name, at) SHAPE(name, .pointer = (at))
#define POLL_ARRAY(at, n) SHAPE(POLL_ARRAY, .pointer = (at), .count = (n))
#define DESCRIPTOR_SETS SHAPE(DESCRIPTOR_SETS, .use = 0)
#define ATTRIBUTE_VALUE(how) SHAPE(ATTRIBUTE_VALUE, .use = (how))
#define CAPABILITIES(how) SHAPE(CAPABILITIES, .use = (how))
#define FILE_HANDLE(how, at) SHAPE(FILE_HANDLE, .use = (how), .pointer = (at))
#define NODE_MASK(how, at, n) SHAPE(NODE_MASK, .use = (how), .pointer = (at), .count = (n))

/* The memo has a word for each argument, and then a byte for each message of a batch. */
enum { MEMO_ARGUMENTS = 6, MAX_VECTOR_LENGTH = 1024 };

struct walk {
    const struct syscall_call *call;
    uint64_t *memo; /* the call's, to be filled in; NULL after the call */
    span_visitor *visit;
    void *context;
    bool described; /* cleared by a shape that cannot tell all that is written */
};

static inline bool walk_is_plan(const struct walk *walk)
{
    return walk->memo != NULL;
}

/* Before the call, anything may happen. */
static inline bool walk_succeeds(const struct walk *walk)
{
    return walk_is_plan(walk) || walk->call->result >= 0;
}

/* How much of `room` the call transfers, where its result counts that. */
static inline uint64_t walk_transferred(const struct walk *walk, uint64_t room)
{
    if (walk_is_plan(walk))
        return room;
    if (walk->call->result < 0)
        return 0;
    return (uint64_t)walk->call->result < room ? (uint64_t)walk->call->result : room;
}

static inline void walk_span(const struct walk *walk, uintptr_t start, uint64_t size, unsigned use)
{
    if (start != 0 && size != 0)
        walk->visit(walk->context, start, size < -start ? size : -start - 1, use);
}

/* Reads an input, unless the call was turned away before the kernel came to its arguments. */
void walk_input(const struct walk *walk, uintptr_t start, uint64_t size);

/* Writes an output, if the call succeeds. */
void walk_output(const struct walk *walk, uintptr_t start, uint64_t size);

/* One or the other. */
void walk_value(const struct walk *walk, uintptr_t start, uint64_t size, unsigned use);

/* The int at `address` now, or 0 if that is negative or unreadable. */
uint32_t load_length(uintptr_t address);

/* The same as it was before the call, kept in the memo word of argument `slot`. */
uint32_t walk_length_on_entry(const struct walk *walk, unsigned slot, uintptr_t address);

/* These ask the kernel, so only rare calls use them. */
bool descriptor_is_writable(int descriptor);
bool descriptor_is_tcp(int descriptor);

void walk_shapes(struct walk *walk, const struct shape *shapes, size_t capacity);
void walk_request(struct walk *walk, const struct shape *shape);
void walk_io(const struct walk *walk, const struct shape *shape);
void walk_struct(const struct walk *walk, const struct shape *shape);

#endif
