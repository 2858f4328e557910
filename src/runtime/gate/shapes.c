#include "runtime/gate/shapes.h"

#include "runtime/arch/sys.h"
#include "runtime/gate/reach.h"
#include "runtime/gate/shapes_forms.h"
#include "runtime/gate/shapes_state.h"
#include "runtime/guard/program_memory.h"

#include <errno.h>
#include <linux/aio_abi.h>
#include <linux/limits.h>
#include <mqueue.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/sem.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/sysinfo.h>
#include <sys/time.h>
#include <sys/times.h>
#include <sys/timex.h>
#include <sys/uio.h>
#include <sys/utsname.h>
#include <time.h>

enum {
    MAX_SHAPES = 4,
    MAX_NAME_SIZE = 256,         /* of a mount option */
    MAX_TRANSFER = 0x7ffff000,   /* the kernel moves no more bytes in one call */
    MAX_ARGUMENT_SIZE = 0x20000, /* of one string given to execve */
    MAX_STRUCT_SIZE = 4096,      /* of one that holds its own size */
};

static const struct shape rows[][MAX_SHAPES] = {
#define SYSCALL(number, name, ...) [number] = {__VA_ARGS__},
#include "format/syscalls.def"
#undef SYSCALL
};

/* These take further descriptors from memory, so EBADF need not be about their first argument. */
static bool reads_descriptors(const struct syscall_call *call)
{
    return call->number == SYS_ioctl || call->number == SYS_setsockopt || call->number == SYS_sendmsg ||
           call->number == SYS_sendmmsg;
}

bool shapes_failed_early(const struct syscall_call *call)
{
    switch (-call->result) {
    case EBADF:
        return call->number != SYS_bpf && !(reads_descriptors(call) && descriptor_is_open((int)call->args[0]));
    case ENOPROTOOPT:
    case ENOSYS:
    case ENOTSOCK:
    case ENOTTY:
    case ESPIPE:
        return true;
    default:
        return false;
    }
}

static bool was_forbidden(int64_t error)
{
    return error == EPERM || error == EACCES || error == ESRCH;
}

static bool was_invalid(int64_t error)
{
    return error == EINVAL || error == E2BIG || error == EMSGSIZE || error == EMFILE || error == EFAULT;
}

bool walk_comes_to(const struct shape_walk *walk, enum shape_condition condition)
{
    if (walk_is_plan(walk))
        return true;
    const struct syscall_call *call = walk->call;
    switch (condition) {
    case IF_ANY_RESULT:
        return call->result != -ENOSYS;
    case IF_ACCEPTED:
        return !shapes_failed_early(call);
    case IF_SUPPORTED:
        return !shapes_failed_early(call) && call->result != -EOPNOTSUPP;
    case IF_FITTING:
        return !shapes_failed_early(call) && call->result != -E2BIG && call->result != -EMSGSIZE;
    case IF_PERMITTED:
        return !shapes_failed_early(call) && !was_forbidden(-call->result);
    case IF_VALID:
        return !shapes_failed_early(call) && !was_forbidden(-call->result) && !was_invalid(-call->result);
    case IF_POSITIVE:
        return call->result > 0;
    case IF_TOO_BIG:
        return call->result == -E2BIG;
    case IF_INTERRUPTED:
        return call->result == -EINTR;
    case IF_RELATIVE_SLEEP_INTERRUPTED:
        return call->result == -EINTR && !(call->args[1] & TIMER_ABSTIME);
    default:
        return call->result >= 0;
    }
}

bool walk_may_have_sent(const struct shape_walk *walk)
{
    const int64_t error = walk_is_plan(walk) ? 0 : -walk->call->result;
    return error == EINVAL || error == ERANGE || error == EBUSY || error == E2BIG || error == EEXIST || error == ENODEV;
}

void walk_input(const struct shape_walk *walk, uintptr_t start, uint64_t size)
{
    if (walk_comes_to(walk, IF_ACCEPTED))
        walk_span(walk, start, size, SPAN_READ);
}

void walk_output(const struct shape_walk *walk, uintptr_t start, uint64_t size)
{
    if (walk_succeeds(walk))
        walk_span(walk, start, size, SPAN_WRITE);
}

void walk_value(const struct shape_walk *walk, uintptr_t start, uint64_t size, unsigned use)
{
    if (use == SPAN_READ)
        walk_input(walk, start, size);
    else
        walk_output(walk, start, size);
}

uint32_t load_length(uintptr_t address)
{
    int32_t length = 0;
    if (address == 0 || program_read(&length, address, sizeof length) != sizeof length || length < 0)
        return 0;
    return (uint32_t)length;
}

static void admit_gap(struct shape_walk *walk, enum call_knowledge knowledge)
{
    walk->knowledge = knowledge > walk->knowledge ? knowledge : walk->knowledge;
}

void walk_undescribed(struct shape_walk *walk, uintptr_t start, uint64_t size, unsigned use)
{
    admit_gap(walk, CALL_UNKNOWN);
    if (walk_is_plan(walk))
        walk_span(walk, start, size, use);
}

void walk_unknown(struct shape_walk *walk, uintptr_t start, uint64_t length)
{
    walk_undescribed(walk, start, length > REACH_BYTES && length <= REACH_LONGEST ? length : REACH_BYTES,
                     SPAN_MAY_READ);
    walk_undescribed(walk, start, REACH_STRUCT_BYTES, SPAN_MAY_POINT);
}

static uint64_t operand_now(const struct syscall_call *call, unsigned operand)
{
    const uintptr_t base = call->args[OPERAND_ARGUMENT(operand)];
    const size_t width = OPERAND_WIDTH(operand);
    uint64_t value = 0;
    if (base == 0 || width == 0)
        return base != 0 ? base + OPERAND_OFFSET(operand) : 0;
    return program_read(&value, base + OPERAND_OFFSET(operand), width) == width ? value : 0;
}

static uint64_t operand_on_entry(const struct shape_walk *walk, enum memo_word word, unsigned operand)
{
    if (operand == OPERAND_ARGUMENT(operand))
        return walk->call->args[operand];
    return ON_ENTRY(walk, word, operand_now(walk->call, operand));
}

static void follow_operand(const struct shape_walk *walk, unsigned operand)
{
    if (OPERAND_WIDTH(operand) == 0)
        walk_follow_argument(walk, OPERAND_ARGUMENT(operand));
    else
        walk_follow(walk, walk->call->args[OPERAND_ARGUMENT(operand)] + OPERAND_OFFSET(operand));
}

/* Visits the first `size` bytes of the shape's memory, unless the call failed before the kernel used it. */
static void walk_bytes(const struct shape_walk *walk, const struct shape *shape, uint64_t size)
{
    const enum shape_condition usual = shape->use == SPAN_READ ? IF_ACCEPTED : IF_SUCCESS;
    if (walk_comes_to(walk, shape->condition != IF_USUAL ? shape->condition : usual))
        walk_span(walk, walk->start, size, shape->use);
}

/* Most counts are ints, and the kernel refuses a negative one. */
static uint64_t int_count(const struct shape_walk *walk)
{
    return (int32_t)walk->count > 0 ? (uint32_t)walk->count : 0;
}

static void walk_counted(const struct shape_walk *walk, const struct shape *shape)
{
    const int64_t room = (int64_t)min_u64(walk->count, INT64_MAX / UINT16_MAX);
    const int64_t done = walk_is_plan(walk) ? room : (int64_t)operand_now(walk->call, shape->done);
    if (done > 0)
        walk_bytes(walk, shape, min_u64((uint64_t)done, (uint64_t)room) * shape->size);
}

/* The kernel copies a string in before it looks at anything else. Its size is kept, as the output may replace it. */
static void walk_string(const struct shape_walk *walk, size_t limit)
{
    if (walk->start != 0 && walk_comes_to(walk, IF_ANY_RESULT))
        walk_span(walk, walk->start, ON_ENTRY(walk, MEMO_FIRST, program_string_size(walk->start, limit)), SPAN_READ);
}

static void walk_strings(const struct shape_walk *walk, uintptr_t list)
{
    if (list == 0)
        return;
    uint64_t string = 0;
    uintptr_t end = list;
    while (program_load(end, &string)) {
        end += sizeof string;
        if (string == 0)
            break;
    }
    walk_input(walk, list, end - list);
    for (uintptr_t entry = list; entry < end && program_load(entry, &string) && string != 0; entry += sizeof string) {
        walk_follow(walk, entry);
        walk_input(walk, string, program_string_size(string, MAX_ARGUMENT_SIZE));
    }
}

/* A call that is given too little room may fail, and still say how much it needs. */
static void walk_with_length(const struct shape_walk *walk, const struct shape *shape)
{
    const uintptr_t length_address = walk->count;
    const bool is_peer = shape->condition == IF_SUCCESS;
    if (is_peer ? walk->start == 0 || !walk_succeeds(walk) : !walk_comes_to(walk, IF_ACCEPTED))
        return;
    const uint32_t length = load_length(length_address);
    const uint64_t room = walk_on_entry(walk, MEMO_FIRST, length);
    follow_operand(walk, shape->count);
    walk_span(walk, length_address, sizeof length, SPAN_READ);
    follow_operand(walk, shape->pointer);
    walk_output(walk, walk->start, min_u64(length, room) * shape->size);
    follow_operand(walk, shape->count);
    if (walk_succeeds(walk) || length != room)
        walk_span(walk, length_address, sizeof length, SPAN_WRITE);
}

static void walk_self_sized(const struct shape_walk *walk, const struct shape *shape)
{
    if (walk->start == 0)
        return;
    if (shape->use == SPAN_WRITE) {
        const uint64_t room = min_u64(walk->count, MAX_TRANSFER);
        walk_output(walk, walk->start, walk_is_plan(walk) ? room : min_u64(load_length(walk->start), room));
        return;
    }
    const uint64_t stated = ON_ENTRY(walk, MEMO_FIRST, load_length(walk->start + shape->size));
    const uint64_t size = stated != 0 ? stated : shape->limit;
    if (!walk_comes_to(walk, IF_ANY_RESULT))
        return;
    if (size < shape->limit || size < shape->size + sizeof(uint32_t) || size > MAX_STRUCT_SIZE)
        walk_span(walk, walk->start + shape->size, sizeof(uint32_t), SPAN_READ);
    else
        walk_span(walk, walk->start, size, SPAN_READ);
}

static void walk_transfer(const struct shape_walk *walk, const struct shape *shape)
{
    const uint64_t room = min_u64(walk->count, MAX_TRANSFER);
    walk_span(walk, walk->start, walk_transferred(walk, room) * shape->size, shape->use);
    if (shape->use == SPAN_READ && walk_may_have_sent(walk))
        walk_span(walk, walk->start, room, SPAN_MAY_READ);
}

static void walk_shape(struct shape_walk *walk, const struct shape *shape)
{
    walk->shapes++;
    const uintptr_t start = walk->start = operand_on_entry(walk, MEMO_POINTER, shape->pointer);
    const uint64_t count = walk->count = operand_on_entry(walk, MEMO_COUNT, shape->count);
    follow_operand(walk, shape->pointer);
    switch (shape->form) {
    case SHAPE_NO_MEMORY:
        break;
    case SHAPE_COMPARED:
        admit_gap(walk, CALL_WRITES_FREELY);
        break;
    case SHAPE_UNKNOWN:
        walk_unknown(walk, start, shape->count != shape->pointer ? count : 0);
        break;
    case SHAPE_UNKNOWN_FLAT:
        walk_undescribed(walk, start, REACH_BYTES, SPAN_MAY_READ);
        break;
    case SHAPE_UNKNOWN_VALUE:
        walk_undescribed(walk, start, int_count(walk), SPAN_MAY_READ);
        walk_undescribed(walk, start, int_count(walk), SPAN_MAY_POINT);
        break;
    case SHAPE_MAY_POINT:
        walk_undescribed(walk, start, shape->size != 0 ? shape->size : int_count(walk), SPAN_MAY_POINT);
        break;
    case SHAPE_LOOKED_UP:
        if (walk_is_plan(walk))
            walk_span(walk, start, 1, SPAN_LOOKED_UP);
        break;
    case SHAPE_FIXED:
        walk_bytes(walk, shape, shape->size);
        break;
    case SHAPE_FIXED_IN_ROOM:
        walk_bytes(walk, shape, int_count(walk) >= shape->size ? shape->size : 0);
        break;
    case SHAPE_ARRAY:
        if (shape->limit == 0 || int_count(walk) <= shape->limit)
            walk_bytes(walk, shape, int_count(walk) * shape->size);
        break;
    case SHAPE_CLAMPED:
        walk_bytes(walk, shape, min_u64(int_count(walk), shape->size));
        break;
    case SHAPE_COUNTED:
        walk_counted(walk, shape);
        break;
    case SHAPE_TRANSFER:
        walk_transfer(walk, shape);
        break;
    case SHAPE_WHOLE_REPLY:
        if (walk_is_plan(walk) || (uint64_t)walk->call->result <= count)
            walk_span(walk, start, walk_transferred(walk, min_u64(count, MAX_TRANSFER)), SPAN_WRITE);
        break;
    case SHAPE_SIGSET:
        if (count == sizeof(kernel_sigset) && walk_comes_to(walk, IF_ANY_RESULT))
            walk_span(walk, start, count, SPAN_READ);
        break;
    case SHAPE_STRING:
        walk_string(walk, shape->size);
        break;
    case SHAPE_STRING_IN_ROOM:
        if (walk_comes_to(walk, IF_ACCEPTED))
            walk_string(walk, min_u64(int_count(walk), shape->size));
        break;
    case SHAPE_STRINGS:
        walk_strings(walk, start);
        break;
    case SHAPE_WITH_LENGTH:
        walk_with_length(walk, shape);
        break;
    case SHAPE_SELF_SIZED:
        walk_self_sized(walk, shape);
        break;
    case SHAPE_REQUEST:
        walk_request(walk, shape);
        break;
    case SHAPE_AS_ENCODED:
        walk_encoded_ioctl(walk);
        break;
    case SHAPE_UNKNOWN_IOCTL:
        walk_unknown_ioctl(walk);
        break;
    case SHAPE_BPF:
        walk_bpf(walk);
        break;
    case SHAPE_VECTOR ... SHAPE_COUNTDOWN:
        walk_io(walk, shape);
        break;
    default:
        walk_struct(walk, shape);
        break;
    }
}

void walk_shapes(struct shape_walk *walk, const struct shape *shapes, size_t capacity)
{
    for (size_t i = 0; i < capacity && shapes[i].form != SHAPE_END; i++)
        walk_shape(walk, &shapes[i]);
}

/* Any argument of a call without a row may be a pointer, and the next one its length. */
static const struct shape unknown_call[] = {UNKNOWN_BUFFER(0, 1), UNKNOWN_BUFFER(1, 2), UNKNOWN_BUFFER(2, 3),
                                            UNKNOWN_BUFFER(3, 4), UNKNOWN_BUFFER(4, 5), UNKNOWN(5)};

static void walk_call(struct shape_walk *walk)
{
    /* The kernel ignores the upper half of the number. */
    const uint32_t index = (uint32_t)walk->call->number;
    if (index >= sizeof rows / sizeof rows[0] || rows[index][0].form == SHAPE_END)
        walk_shapes(walk, unknown_call, sizeof unknown_call / sizeof unknown_call[0]);
    else if (rows[index][0].form != SHAPE_NO_MEMORY)
        walk_shapes(walk, rows[index], MAX_SHAPES);
}

enum call_knowledge shapes_visit_planned(struct syscall_call *call, span_visitor *visit, void *context)
{
    struct shape_walk walk = {.call = call, .memo = call->memo, .visit = visit, .context = context};
    walk_call(&walk);
    return walk.knowledge;
}

enum call_knowledge shapes_visit_pointers(struct syscall_call *call, span_visitor *visit, void *context)
{
    struct shape_walk walk = {
        .call = call, .memo = call->memo, .visit = visit, .context = context, .names_pointers = true};
    walk_call(&walk);
    return walk.knowledge;
}

void shapes_visit_done(const struct syscall_call *call, span_visitor *visit, void *context)
{
    struct shape_walk walk = {.call = call, .visit = visit, .context = context};
    walk_call(&walk);
}
