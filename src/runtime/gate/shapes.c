#include "runtime/core/safe_memory.h"
#include "runtime/gate/shapes_forms.h"

#include <errno.h>
#include <linux/aio_abi.h>
#include <linux/io_uring.h>
#include <mqueue.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/sem.h>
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
    MAX_TRANSFER = 0x7ffff000,   /* the kernel moves no more bytes in one call */
    MAX_ARGUMENT_SIZE = 0x20000, /* of one string given to execve */
    MAX_STRUCT_SIZE = 4096,      /* of one that holds its own size */
};

static const struct shape rows[][MAX_SHAPES] = {
#define SYSCALL(number, name, ...) [number] = {__VA_ARGS__},
#include "format/syscalls.def"
#undef SYSCALL
};

static bool was_turned_away(const struct walk *walk)
{
    if (walk_succeeds(walk))
        return false;
    int64_t error = -walk->call->result;
    return error == EBADF || error == ENOTSOCK || error == ENOTTY || error == ENOSYS;
}

void walk_input(const struct walk *walk, uintptr_t start, uint64_t size)
{
    if (!was_turned_away(walk))
        walk_span(walk, start, size, SPAN_READ);
}

void walk_output(const struct walk *walk, uintptr_t start, uint64_t size)
{
    if (walk_succeeds(walk))
        walk_span(walk, start, size, SPAN_WRITE);
}

void walk_value(const struct walk *walk, uintptr_t start, uint64_t size, unsigned use)
{
    if (use == SPAN_READ)
        walk_input(walk, start, size);
    else
        walk_output(walk, start, size);
}

uint32_t load_length(uintptr_t address)
{
    int32_t length = 0;
    if (address == 0 || safe_read(&length, address, sizeof length) != sizeof length || length < 0)
        return 0;
    return (uint32_t)length;
}

uint32_t walk_length_on_entry(const struct walk *walk, unsigned slot, uintptr_t address)
{
    if (walk_is_plan(walk))
        walk->memo[slot] = load_length(address);
    return (uint32_t)walk->call->memo[slot];
}

static bool condition_holds(const struct syscall_call *call, enum shape_condition condition)
{
    switch (condition) {
    case IF_SUCCESS:
        return call->result >= 0;
    case IF_POSITIVE:
        return call->result > 0;
    case IF_ANY_RESULT:
        return call->result != -ENOSYS;
    case IF_INTERRUPTED:
        return call->result == -EINTR;
    case IF_RELATIVE_SLEEP_INTERRUPTED:
        return call->result == -EINTR && !(call->args[1] & TIMER_ABSTIME);
    }
    return false;
}

static void walk_fixed(const struct walk *walk, const struct shape *shape, uintptr_t start)
{
    if (shape->use == SPAN_READ)
        walk_input(walk, start, shape->size);
    else if (walk_is_plan(walk) || condition_holds(walk->call, shape->condition))
        walk_span(walk, start, shape->size, shape->use);
}

/* The kernel copies a string in before it looks at anything else. Its size is kept, as the output may replace it. */
static void walk_string(const struct walk *walk, const struct shape *shape, uintptr_t start)
{
    if (start == 0)
        return;
    if (walk_is_plan(walk))
        walk->memo[shape->pointer] = safe_string_size(start, shape->size);
    else if (walk->call->result == -ENOSYS)
        return;
    walk_span(walk, start, walk->call->memo[shape->pointer], SPAN_READ);
}

static void walk_strings(const struct walk *walk, uintptr_t list)
{
    if (list == 0)
        return;
    uint64_t string = 0;
    uintptr_t end = list;
    while (safe_load(end, &string)) {
        end += sizeof string;
        if (string == 0)
            break;
    }
    walk_input(walk, list, end - list);
    for (uintptr_t entry = list; entry < end && safe_load(entry, &string) && string != 0; entry += sizeof string)
        walk_input(walk, string, safe_string_size(string, MAX_ARGUMENT_SIZE));
}

static void walk_with_length(const struct walk *walk, const struct shape *shape, uintptr_t start)
{
    uintptr_t length_address = walk->call->args[shape->count];
    if (start == 0 || !walk_succeeds(walk))
        return;
    uint32_t room = walk_length_on_entry(walk, shape->count, length_address);
    uint32_t length = walk_is_plan(walk) ? room : load_length(length_address);
    walk_span(walk, length_address, sizeof length, SPAN_READ);
    walk_span(walk, start, length < room ? length : room, SPAN_WRITE);
    walk_span(walk, length_address, sizeof length, SPAN_WRITE);
}

static void walk_self_sized(const struct walk *walk, const struct shape *shape, uintptr_t start)
{
    if (start == 0)
        return;
    if (shape->use == SPAN_WRITE) {
        uint32_t room = (uint32_t)walk->call->args[shape->count];
        uint32_t size = walk_is_plan(walk) ? room : load_length(start);
        walk_output(walk, start, size < room ? size : room);
        return;
    }
    uint32_t through_size = shape->size + (uint32_t)sizeof(uint32_t);
    uint32_t size = walk_length_on_entry(walk, shape->pointer, start + shape->size);
    walk_input(walk, start, size < through_size || size > MAX_STRUCT_SIZE ? through_size : size);
}

static void walk_shape(struct walk *walk, const struct shape *shape)
{
    uintptr_t start = walk->call->args[shape->pointer];
    uint64_t count = walk->call->args[shape->count];
    switch (shape->form) {
    case FORM_NO_MEMORY:
        break;
    case FORM_COMPARED:
        walk->described = false;
        break;
    case FORM_FIXED:
        walk_fixed(walk, shape, start);
        break;
    case FORM_ARRAY:
        if ((int32_t)count > 0)
            walk_value(walk, start, (uint64_t)(uint32_t)count * shape->size, shape->use);
        break;
    case FORM_TRANSFER:
        count = walk_transferred(walk, count < MAX_TRANSFER ? count : MAX_TRANSFER);
        walk_span(walk, start, count * shape->size, shape->use);
        break;
    case FORM_STRING:
        walk_string(walk, shape, start);
        break;
    case FORM_STRINGS:
        walk_strings(walk, start);
        break;
    case FORM_WITH_LENGTH:
        walk_with_length(walk, shape, start);
        break;
    case FORM_SELF_SIZED:
        walk_self_sized(walk, shape, start);
        break;
    case FORM_REQUEST:
        walk_request(walk, shape);
        break;
    case FORM_VECTOR ... FORM_COUNTDOWN:
        walk_io(walk, shape);
        break;
    default:
        walk_struct(walk, shape);
        break;
    }
}

void walk_shapes(struct walk *walk, const struct shape *shapes, size_t capacity)
{
    for (size_t i = 0; i < capacity && shapes[i].form != FORM_END; i++)
        walk_shape(walk, &shapes[i]);
}

static const struct shape *find_row(uint64_t number)
{
    /* The kernel ignores the upper half of the number. */
    uint32_t index = (uint32_t)number;
    return index < sizeof rows / sizeof rows[0] && rows[index][0].form != FORM_END ? rows[index] : NULL;
}

bool shapes_visit_planned(struct syscall_call *call, span_visitor *visit, void *context)
{
    const struct shape *row = find_row(call->number);
    if (!row)
        return false;
    if (row->form == FORM_NO_MEMORY)
        return true;
    struct walk walk = {.call = call, .memo = call->memo, .visit = visit, .context = context, .described = true};
    walk_shapes(&walk, row, MAX_SHAPES);
    return walk.described;
}

void shapes_visit_done(const struct syscall_call *call, span_visitor *visit, void *context)
{
    const struct shape *row = find_row(call->number);
    struct walk walk = {.call = call, .visit = visit, .context = context};
    if (row)
        walk_shapes(&walk, row, MAX_SHAPES);
}
