/*
 * The language of format/syscalls.def, and what its interpreters share.
 *
 * A row is a short list of shapes. One walk over them serves both visits: before the call it yields all that the call
 * may touch, and after it, what the result says that the call did touch. Null pointers yield nothing.
 *
 * Wherever a shape takes the position of an argument, it also takes a MEMBER of the struct that an argument points to.
 */
#ifndef ICHNAEA_RUNTIME_GATE_SHAPES_FORMS_H
#define ICHNAEA_RUNTIME_GATE_SHAPES_FORMS_H

#include "kernel/structs.h"
#include "runtime/gate/shapes.h"

enum shape_form {
    SHAPE_END,
    SHAPE_NO_MEMORY,
    SHAPE_COMPARED,
    SHAPE_UNKNOWN,
    SHAPE_UNKNOWN_FLAT,
    SHAPE_UNKNOWN_VALUE,
    SHAPE_MAY_POINT,
    SHAPE_LOOKED_UP,
    SHAPE_FIXED,
    SHAPE_FIXED_IN_ROOM,
    SHAPE_ARRAY,
    SHAPE_CLAMPED,
    SHAPE_COUNTED,
    SHAPE_TRANSFER,
    SHAPE_WHOLE_REPLY,
    SHAPE_SIGSET,
    SHAPE_STRING,
    SHAPE_STRING_IN_ROOM,
    SHAPE_STRINGS,
    SHAPE_WITH_LENGTH,
    SHAPE_SELF_SIZED,
    SHAPE_REQUEST,
    /* shapes_ioctl.c */
    SHAPE_AS_ENCODED,
    SHAPE_UNKNOWN_IOCTL,
    /* shapes_bpf.c */
    SHAPE_BPF,
    /* shapes_io.c */
    SHAPE_VECTOR,
    SHAPE_REMOTE_VECTOR,
    SHAPE_PIPE_VECTOR,
    SHAPE_SOCKET_BUFFER,
    SHAPE_SENT_MESSAGE,
    SHAPE_RECEIVED_MESSAGE,
    SHAPE_SENT_MESSAGES,
    SHAPE_RECEIVED_MESSAGES,
    SHAPE_POLL_ARRAY,
    SHAPE_DESCRIPTOR_SETS,
    SHAPE_COUNTDOWN,
    /* shapes_structs.c */
    SHAPE_ATTRIBUTE_VALUE,
    SHAPE_CAPABILITIES,
    SHAPE_CHILD_STATE,
    SHAPE_CLONE_ARGUMENTS,
    SHAPE_CLONE_IDS,
    SHAPE_CPU_MASK,
    SHAPE_DISCARDED_PAGES,
    SHAPE_FANOUT_PROGRAM,
    SHAPE_FILE_HANDLE,
    SHAPE_FUTEX_NODE,
    SHAPE_FUTEX_PAIR,
    SHAPE_FUTEX_VECTOR,
    SHAPE_INTERFACE_ADDRESS,
    SHAPE_IO_BLOCKS,
    SHAPE_NODE_MASK,
    SHAPE_PAGE_VECTOR,
    SHAPE_PI_WORD,
    SHAPE_PROBE_TARGET,
    SHAPE_RECEIVED_QUEUE_MESSAGE,
    SHAPE_SCHEDULING_ATTRIBUTES,
    SHAPE_SEMAPHORE_VALUES,
    SHAPE_SENT_QUEUE_MESSAGE,
    SHAPE_SIGSET_PAIR,
};

/* The results of a call that mean that the kernel has used a shape's memory. */
enum shape_condition {
    IF_USUAL,      /* IF_ACCEPTED for an input, and IF_SUCCESS for an output */
    IF_ANY_RESULT, /* the kernel has the call */
    IF_ACCEPTED,   /* and the descriptor is good, and of a kind that takes the request */
    IF_SUPPORTED,  /* accepted, and the file system has the feature */
    IF_FITTING,    /* accepted, and within a limit on the size that can be configured */
    IF_PERMITTED,  /* accepted, and the caller has the right */
    IF_VALID,      /* permitted, and the arguments make sense */
    IF_SUCCESS,
    IF_POSITIVE,
    IF_TOO_BIG,
    IF_INTERRUPTED,
    IF_RELATIVE_SLEEP_INTERRUPTED,
};

enum request_family {
    FAMILY_ARCH_PRCTL,
    FAMILY_EPOLL_CTL,
    FAMILY_ENCRYPTION_POLICY,
    FAMILY_FCNTL,
    FAMILY_FSCONFIG,
    FAMILY_FUTEX,
    FAMILY_GETSOCKOPT,
    FAMILY_IOCTL,
    FAMILY_KCMP,
    FAMILY_KEYCTL,
    FAMILY_LANDLOCK_RULE,
    FAMILY_LSM_GET,
    FAMILY_MODIFY_LDT,
    FAMILY_MQ_NOTIFY,
    FAMILY_MSGCTL,
    FAMILY_PRCTL,
    FAMILY_PRCTL_MM,
    FAMILY_PRCTL_SCHED_CORE,
    FAMILY_PRCTL_SECCOMP,
    FAMILY_PTRACE,
    FAMILY_PTRACE_ARCH_PRCTL,
    FAMILY_QUOTACTL,
    FAMILY_REBOOT,
    FAMILY_SECCOMP,
    FAMILY_SEMCTL,
    FAMILY_SETSOCKOPT,
    FAMILY_SHMCTL,
    FAMILY_SYSFS,
    FAMILY_SYSLOG,
};

/* Holds no pointers, so that the tables need no relocation when the library is loaded. */
struct shape {
    uint8_t form;      /* enum shape_form */
    uint8_t use;       /* enum span_use */
    uint8_t condition; /* enum shape_condition */
    uint8_t family;    /* enum request_family */
    uint16_t pointer;  /* the operand that points to the memory */
    uint16_t count;    /* the operand that sizes it */
    uint16_t size;     /* in bytes, of the whole or of an element */
    uint16_t done;     /* the operand that counts the elements on return */
    uint32_t limit;    /* the most elements that the kernel takes; 0 if it has no limit */
};

/* An operand is an argument, by its position from 0; that plus an offset; or what is stored there on entry. */
#define PAST(at, offset) ((at) | (offset) << 8)
#define FIELD(at, offset, type) (PAST(at, offset) | sizeof(type) << 4)
#define MEMBER(at, type, member) FIELD(at, offsetof(type, member), char[sizeof(__typeof__(((type *)NULL)->member))])
#define OPERAND_ARGUMENT(operand) ((operand)&0xfU)
#define OPERAND_WIDTH(operand) ((operand) >> 4 & 0xfU)
#define OPERAND_OFFSET(operand) ((operand) >> 8)

#define SPAN_UPDATE (SPAN_READ | SPAN_WRITE | SPAN_ATOMIC)
#define SHAPE(name, ...)                                                                                               \
    {                                                                                                                  \
        .form = SHAPE_##name, __VA_ARGS__                                                                              \
    }

#define NO_MEMORY SHAPE(NO_MEMORY, .use = 0)
/* The call may write more than the row says, so the gate compares contents. */
#define COMPARED SHAPE(COMPARED, .use = 0)
/* Nothing is known of the memory there. It is compared, and a gap is reported if it may lead to an object. */
#define UNKNOWN(at) UNKNOWN_BUFFER(at, at)
#define UNKNOWN_BUFFER(at, n) SHAPE(UNKNOWN, .pointer = (at), .count = (n))
/* The same for memory that is known to hold no pointers. */
#define UNKNOWN_FLAT(at) SHAPE(UNKNOWN_FLAT, .pointer = (at))
/* The same for `n` bytes that are described, but may hold pointers. */
#define MAY_POINT(at, n) SHAPE(MAY_POINT, .pointer = (at), .count = (n))
#define MAY_POINT_IN(at, type) SHAPE(MAY_POINT, .pointer = (at), .size = sizeof(type))
/* The kernel finds the page behind an address, or the threads that sleep there, and touches no byte. */
#define LOOKED_UP(at) SHAPE(LOOKED_UP, .pointer = (at))

/* One value of a type. */
#define IN(at, type) IN_IF(USUAL, at, type)
#define OUT(at, type) OUT_IF(USUAL, at, type)
#define IN_OUT(at, type) IN(at, type), OUT(at, type)
#define IN_IF(when, at, type)                                                                                          \
    SHAPE(FIXED, .use = SPAN_READ, .pointer = (at), .size = sizeof(type), .condition = IF_##when)
#define OUT_IF(when, at, type)                                                                                         \
    SHAPE(FIXED, .use = SPAN_WRITE, .pointer = (at), .size = sizeof(type), .condition = IF_##when)
#define ATOMIC_WORD(at) SHAPE(FIXED, .use = SPAN_UPDATE, .pointer = (at), .size = sizeof(uint32_t))
/* The same, or nothing if argument `n` gives too few bytes; for a signal set, any other number of bytes. */
#define IN_ROOM(at, n, type) SHAPE(FIXED_IN_ROOM, .use = SPAN_READ, .pointer = (at), .count = (n), .size = sizeof(type))
#define IN_SIGSET(at, n) SHAPE(SIGSET, .pointer = (at), .count = (n))

/* As many elements as argument `n` says. Past a limit, the kernel refuses them all. */
#define ARRAY(how, when, at, n, type, most)                                                                            \
    SHAPE(ARRAY, .use = (how), .condition = IF_##when, .pointer = (at), .count = (n), .size = sizeof(type),            \
          .limit = (most))
#define IN_ARRAY(at, n, type) ARRAY(SPAN_READ, USUAL, at, n, type, 0)
#define IN_ARRAY_IF(when, at, n, type) ARRAY(SPAN_READ, when, at, n, type, 0)
#define IN_ARRAY_UP_TO(at, n, type, most) ARRAY(SPAN_READ, USUAL, at, n, type, most)
#define OUT_ARRAY(at, n, type) ARRAY(SPAN_WRITE, USUAL, at, n, type, 0)
/* A struct that newer kernels extend, of `n` bytes. It is read before anything else is looked at. */
#define IN_EXTENSIBLE(at, n) ARRAY(SPAN_READ, ANY_RESULT, at, n, char, 4096)
/* `n` bytes, of which the kernel takes no more than a type has. */
#define IN_CLAMPED(at, n, type) SHAPE(CLAMPED, .use = SPAN_READ, .pointer = (at), .count = (n), .size = sizeof(type))
/* As many elements as the member `after` says on return, and at most `n`. */
#define COUNTED(how, when, at, n, after, type)                                                                         \
    SHAPE(COUNTED, .use = (how), .condition = IF_##when, .pointer = (at), .count = (n), .done = (after),               \
          .size = sizeof(type))
#define OUT_COUNTED(at, n, after, type) COUNTED(SPAN_WRITE, USUAL, at, n, after, type)

/* As many elements as the result says, and at most argument `n`; the vectors are `n` iovecs. */
#define SENDS(at, n) SHAPE(TRANSFER, .use = SPAN_READ, .pointer = (at), .count = (n), .size = 1)
#define RECEIVES(at, n, type) SHAPE(TRANSFER, .use = SPAN_WRITE, .pointer = (at), .count = (n), .size = sizeof(type))
/* The same in bytes, but nothing is written unless all of it fits. */
#define RECEIVES_WHOLE(at, n) SHAPE(WHOLE_REPLY, .pointer = (at), .count = (n))
#define SENDS_VECTOR(at, n) SHAPE(VECTOR, .use = SPAN_READ, .pointer = (at), .count = (n))
#define RECEIVES_VECTOR(at, n) SHAPE(VECTOR, .use = SPAN_WRITE, .pointer = (at), .count = (n))
/* Buffers in the process that argument 0 names, which may be the caller's. */
#define REMOTE_VECTOR(at, n, how) SHAPE(REMOTE_VECTOR, .use = (how), .pointer = (at), .count = (n))

/* A string of at most PATH_MAX bytes, or of at most `limit`; a list of strings that ends with a null pointer. */
#define STRING(at) SHORT_STRING(at, 4096)
#define SHORT_STRING(at, limit) SHAPE(STRING, .pointer = (at), .size = (limit))
#define STRING_IN_ROOM(at, n, limit) SHAPE(STRING_IN_ROOM, .pointer = (at), .count = (n), .size = (limit))
#define STRINGS(at) SHAPE(STRINGS, .pointer = (at))

/* Argument `n` points to a socklen_t, which gives the room on entry and the full length on return. */
#define OUT_WITH_LENGTH(at, n) OUT_WITH_COUNT(at, n, char)
#define OUT_WITH_COUNT(at, n, type) SHAPE(WITH_LENGTH, .pointer = (at), .count = (n), .size = sizeof(type))
/* The same for a peer's address, which a null pointer declines and a failure leaves alone. */
#define OUT_PEER(at, n) SHAPE(WITH_LENGTH, .condition = IF_SUCCESS, .pointer = (at), .count = (n), .size = 1)

/* A struct that holds its own size, as 32 bits: at `offset`, where 0 stands for `first`; or at its start, with its room
 * in argument `n`. */
#define IN_SELF_SIZED(at, offset, first)                                                                               \
    SHAPE(SELF_SIZED, .use = SPAN_READ, .pointer = (at), .size = (offset), .limit = (first))
#define OUT_SELF_SIZED(at, n) SHAPE(SELF_SIZED, .use = SPAN_WRITE, .pointer = (at), .count = (n))

/* Argument `n` selects a row of a table; see shapes_requests.h. */
#define BY_REQUEST(n, name) SHAPE(REQUEST, .count = (n), .family = FAMILY_##name)

/* A timeout that the kernel replaces with the time left. */
#define COUNTDOWN(at) SHAPE(COUNTDOWN, .pointer = (at))

/* Layouts that belong to one call or two; the function that walks each describes it. */
#define SPECIAL(name, at) SHAPE(name, .pointer = (at))
#define FILTER_PROGRAM(at)                                                                                             \
    IN(at, struct sock_fprog), IN_ARRAY_UP_TO(MEMBER(at, struct sock_fprog, filter),                                   \
                                              MEMBER(at, struct sock_fprog, len), struct sock_filter, BPF_MAXINSNS)
#define SEMAPHORE_VALUES(how) SHAPE(SEMAPHORE_VALUES, .use = (how), .pointer = 3)
#define POLL_ARRAY(at, n) SHAPE(POLL_ARRAY, .pointer = (at), .count = (n))
#define DESCRIPTOR_SETS SHAPE(DESCRIPTOR_SETS, .use = 0)
#define ATTRIBUTE_VALUE(how) SHAPE(ATTRIBUTE_VALUE, .use = (how))
#define CAPABILITIES(how) SHAPE(CAPABILITIES, .use = (how))
#define FILE_HANDLE(how, at) SHAPE(FILE_HANDLE, .use = (how), .pointer = (at))
#define NODE_MASK(how, at, n) SHAPE(NODE_MASK, .use = (how), .pointer = (at), .count = (n))

/* The memo has these words for each shape that a walk meets, and then a byte for each message of a batch. */
enum memo_word { MEMO_POINTER, MEMO_COUNT, MEMO_FIRST, MEMO_SECOND, MEMO_WORDS };
enum { MAX_WALKED_SHAPES = 16, MEMO_BATCH = MAX_WALKED_SHAPES * MEMO_WORDS, MAX_VECTOR_LENGTH = 1024 };

struct shape_walk {
    const struct syscall_call *call;
    uint64_t *memo; /* the call's, to be filled in; NULL after the call */
    span_visitor *visit;
    void *context;
    bool names_pointers;
    enum call_knowledge knowledge;
    unsigned shapes; /* how many it has begun */
    uintptr_t start; /* the present shape's operands */
    uint64_t count;
};

static inline bool walk_is_plan(const struct shape_walk *walk)
{
    return walk->memo != NULL;
}

/* Keeps `now` for the present shape before the call, and gives that back after it. */
static inline uint64_t walk_on_entry(const struct shape_walk *walk, enum memo_word word, uint64_t now)
{
    const unsigned index = (walk->shapes - 1) * MEMO_WORDS + word;
    if (walk_is_plan(walk))
        walk->memo[index] = now;
    return walk->call->memo[index];
}

/* The same for a value that is costly to find, or that only the moment before the call has. */
#define ON_ENTRY(walk, word, expression) walk_on_entry(walk, word, walk_is_plan(walk) ? (expression) : 0)

/* True before the call, when the result is not known yet. */
static inline bool walk_succeeds(const struct shape_walk *walk)
{
    return walk_is_plan(walk) || walk->call->result >= 0;
}

/* How much of `room` the call transfers, where its result counts that. */
static inline uint64_t walk_transferred(const struct shape_walk *walk, uint64_t room)
{
    if (walk_is_plan(walk))
        return room;
    if (walk->call->result < 0)
        return 0;
    return (uint64_t)walk->call->result < room ? (uint64_t)walk->call->result : room;
}

/* Whether a call that sends has failed in a way that the bytes may have caused, as a file of /proc or /sys does. */
bool walk_may_have_sent(const struct shape_walk *walk);

static inline void walk_span(const struct shape_walk *walk, uintptr_t start, uint64_t size, unsigned use)
{
    if (start != 0 && size != 0)
        walk->visit(walk->context, start, size < -start ? size : -start - 1, use);
}

/* Says that the spans which follow are reached through the pointer at `place`, or through an argument. */
static inline void walk_follow(const struct shape_walk *walk, uintptr_t place)
{
    if (walk->names_pointers)
        walk->visit(walk->context, place, sizeof(uint64_t), SPAN_POINTER);
}

static inline uintptr_t walk_follow_argument(const struct shape_walk *walk, unsigned position)
{
    walk_follow(walk, (uintptr_t)&walk->call->args[position]);
    return walk->call->args[position];
}

/* Reads an input, unless the call failed before the kernel read its arguments. */
void walk_input(const struct shape_walk *walk, uintptr_t start, uint64_t size);

/* Writes an output, if the call succeeds. */
void walk_output(const struct shape_walk *walk, uintptr_t start, uint64_t size);

/* walk_input or walk_output, according to `use`. */
void walk_value(const struct shape_walk *walk, uintptr_t start, uint64_t size, unsigned use);

/* The int at `address` now, or 0 if that is negative or unreadable. */
uint32_t load_length(uintptr_t address);

bool walk_comes_to(const struct shape_walk *walk, enum shape_condition condition);

/* Visits a span of SPAN_MAY_READ or SPAN_MAY_POINT, before the call. */
void walk_undescribed(struct shape_walk *walk, uintptr_t start, uint64_t size, unsigned use);

/* Visits both kinds of span, for memory of unknown layout that may be `length` bytes long. */
void walk_unknown(struct shape_walk *walk, uintptr_t start, uint64_t length);

void walk_shapes(struct shape_walk *walk, const struct shape *shapes, size_t capacity);
void walk_request(struct shape_walk *walk, const struct shape *shape);
void walk_encoded_ioctl(const struct shape_walk *walk);
void walk_unknown_ioctl(struct shape_walk *walk);
void walk_bpf(struct shape_walk *walk);
void walk_io(const struct shape_walk *walk, const struct shape *shape);
void walk_struct(struct shape_walk *walk, const struct shape *shape);

#endif
