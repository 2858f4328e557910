/* Layouts that belong to one call or two: structs that point to more memory, or that decide their own size. */
#include "kernel/constants.h"
#include "runtime/core/safe_memory.h"
#include "runtime/gate/shapes_forms.h"

#include <errno.h>
#include <linux/aio_abi.h>
#include <linux/capability.h>
#include <linux/filter.h>
#include <linux/futex.h>
#include <linux/sched.h>
#include <net/if.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/socket.h>

enum { PAGE_BYTES = 4096, MAX_NODE_BITS = PAGE_BYTES * 8, MAX_HANDLE_BYTES = 128 };

static bool load(void *to, uintptr_t from, size_t size)
{
    return from != 0 && safe_read(to, from, size) == size;
}

/* getxattrat and setxattrat: argument 4 is a struct, of the size in argument 5, that names the value's buffer. */
static void walk_attribute_value(const struct walk *walk, unsigned use)
{
    struct {
        uint64_t value;
        uint32_t size;
    } buffer;
    uintptr_t start = walk->call->args[4];
    if (walk->call->args[5] > PAGE_BYTES || !load(&buffer, start, sizeof buffer))
        return;
    walk_input(walk, start, walk->call->args[5]);
    walk_value(walk, buffer.value, use == SPAN_READ ? buffer.size : walk_transferred(walk, buffer.size), use);
}

/* The header's version decides the data's size. The kernel replaces a version that it does not know with its own. */
static void walk_capabilities(const struct walk *walk, unsigned use)
{
    uintptr_t header = walk->call->args[0];
    uint32_t version = walk_length_on_entry(walk, 0, header);
    size_t sets = version == _LINUX_CAPABILITY_VERSION_1 ? 1 : 2;
    if (sets == 2 && version != _LINUX_CAPABILITY_VERSION_2 && version != _LINUX_CAPABILITY_VERSION_3) {
        walk_span(walk, header, sizeof version, SPAN_READ);
        walk_span(walk, header, sizeof version, SPAN_WRITE);
        return;
    }
    walk_input(walk, header, sizeof(struct __user_cap_header_struct));
    walk_value(walk, walk->call->args[1], sets * sizeof(struct __user_cap_data_struct), use);
}

/* waitid writes six members of a siginfo_t whatever its result, and the usage only if it found a child. */
static void walk_child_state(const struct walk *walk, uintptr_t info)
{
    if (walk_is_plan(walk) || info == 0 || load_length(info) == SIGCHLD)
        walk_output(walk, walk->call->args[4], sizeof(struct rusage));
    if (info != 0) {
        walk_span(walk, info, 3 * sizeof(int), SPAN_WRITE);
        walk_span(walk, info + offsetof(siginfo_t, si_pid), 3 * sizeof(int), SPAN_WRITE);
    }
}

static void walk_new_ids(const struct walk *walk, const struct kernel_clone_args *ids)
{
    bool in_parent = walk_is_plan(walk) || walk->call->result > 0;
    bool in_child = walk_is_plan(walk) || walk->call->result == 0;
    if (in_parent && (ids->flags & CLONE_PIDFD))
        walk_span(walk, ids->pidfd, sizeof(int), SPAN_WRITE);
    if (in_parent && (ids->flags & CLONE_PARENT_SETTID))
        walk_span(walk, ids->parent_tid, sizeof(pid_t), SPAN_WRITE);
    if (in_child && (ids->flags & CLONE_CHILD_SETTID))
        walk_span(walk, ids->child_tid, sizeof(pid_t), SPAN_WRITE);
}

static void walk_clone_ids(const struct walk *walk)
{
    const uint64_t *args = walk->call->args;
    struct kernel_clone_args ids;
    ids.flags = args[0];
    ids.pidfd = args[2];
    ids.parent_tid = args[2];
    ids.child_tid = args[3];
    walk_new_ids(walk, &ids);
}

static void walk_clone_arguments(const struct walk *walk, uintptr_t start)
{
    struct kernel_clone_args ids;
    bool names_ids = walk->call->args[1] >= CLONE_ARGS_SIZE_VER1;
    if (!load(&ids, start, names_ids ? CLONE_ARGS_SIZE_VER1 : CLONE_ARGS_SIZE_VER0))
        return;
    if (names_ids)
        walk_input(walk, ids.set_tid, (uint32_t)ids.set_tid_size * sizeof(pid_t));
    walk_new_ids(walk, &ids);
}

/* A length and a type, then that many bytes. Given too little room, the kernel writes back the length needed. */
static void walk_file_handle(const struct walk *walk, const struct shape *shape, uintptr_t start)
{
    const uint64_t header = 2 * sizeof(int);
    uint32_t room = walk_length_on_entry(walk, shape->pointer, start);
    if (room > MAX_HANDLE_BYTES)
        room = 0;
    walk_input(walk, start, header + (shape->use == SPAN_READ ? room : 0));
    if (shape->use == SPAN_READ)
        return;
    if (walk_succeeds(walk)) {
        uint32_t length = walk_is_plan(walk) ? room : load_length(start);
        walk_span(walk, start, header + (length < room ? length : room), SPAN_WRITE);
    } else if (walk->call->result == -EOVERFLOW) {
        walk_span(walk, start, header, SPAN_WRITE);
        walk_span(walk, walk->call->args[3], sizeof(int), SPAN_WRITE);
    }
}

static void walk_filter_instructions(const struct walk *walk, uintptr_t start)
{
    struct sock_fprog program;
    if (load(&program, start, sizeof program))
        walk_input(walk, (uintptr_t)program.filter, program.len * sizeof(struct sock_filter));
}

static void walk_socket_filter(const struct walk *walk, uintptr_t start)
{
    int option = (int)walk->call->args[2];
    if ((int)walk->call->args[1] == SOL_SOCKET && (option == SO_ATTACH_FILTER || option == SO_ATTACH_REUSEPORT_CBPF))
        walk_filter_instructions(walk, start);
}

/* The kernel compares the first `compared` of the futex words that the vector names. */
static void walk_futex_vector(const struct walk *walk, uintptr_t start, uint32_t count, uint32_t compared)
{
    struct kernel_futex_waitv waiter;
    if (count > KERNEL_FUTEX_WAITV_MAX)
        return;
    walk_input(walk, start, count * sizeof waiter);
    for (size_t i = 0; i < compared && load(&waiter, start + i * sizeof waiter, sizeof waiter); i++)
        walk_input(walk, waiter.uaddr, sizeof(uint32_t));
}

static void walk_interface_list(const struct walk *walk, const struct shape *shape, uintptr_t start)
{
    struct ifconf list;
    uint32_t room = walk_length_on_entry(walk, shape->pointer, start);
    if (!load(&list, start, sizeof list))
        return;
    walk_input(walk, start, sizeof list);
    walk_output(walk, (uintptr_t)list.ifc_buf, (uint32_t)list.ifc_len < room ? (uint32_t)list.ifc_len : room);
    walk_output(walk, start, sizeof list.ifc_len);
}

/* io_submit reads pointers to control blocks, the blocks, and the data of a plain write. */
static void walk_io_blocks(const struct walk *walk, uintptr_t list)
{
    uint64_t count = walk_transferred(walk, (int32_t)walk->call->args[1] > 0 ? (uint32_t)walk->call->args[1] : 0);
    uint64_t start = 0;
    struct iocb block;
    for (size_t i = 0; i < count && safe_load(list + i * sizeof start, &start); i++) {
        walk_span(walk, list + i * sizeof start, sizeof start, SPAN_READ);
        if (!load(&block, start, sizeof block))
            return;
        walk_span(walk, start, sizeof block, SPAN_READ);
        walk_span(walk, start + offsetof(struct iocb, aio_key), sizeof block.aio_key, SPAN_WRITE);
        if (block.aio_lio_opcode == IOCB_CMD_PWRITE)
            walk_span(walk, block.aio_buf, block.aio_nbytes, SPAN_READ);
    }
}

/* The count is one more than the number of bits, which the kernel copies in whole words. */
static void walk_node_mask(const struct walk *walk, const struct shape *shape, uintptr_t start)
{
    uint64_t bits = walk->call->args[shape->count] - 1;
    if (bits <= MAX_NODE_BITS)
        walk_value(walk, start, (bits + 63) / 64 * 8, shape->use);
}

/* A pointer to a signal set, and its size. */
static void walk_sigset_pair(const struct walk *walk, uintptr_t start)
{
    uint64_t pair[2];
    if (!load(pair, start, sizeof pair))
        return;
    walk_span(walk, start, sizeof pair, SPAN_READ);
    walk_span(walk, pair[0], sizeof(kernel_sigset), SPAN_READ);
}

void walk_struct(const struct walk *walk, const struct shape *shape)
{
    const uint64_t *args = walk->call->args;
    uintptr_t start = args[shape->pointer];
    switch (shape->form) {
    case FORM_ATTRIBUTE_VALUE:
        walk_attribute_value(walk, shape->use);
        break;
    case FORM_CAPABILITIES:
        walk_capabilities(walk, shape->use);
        break;
    case FORM_CHILD_STATE:
        walk_child_state(walk, start);
        break;
    case FORM_CLONE_ARGUMENTS:
        walk_clone_arguments(walk, start);
        break;
    case FORM_CLONE_IDS:
        walk_clone_ids(walk);
        break;
    case FORM_FILE_HANDLE:
        walk_file_handle(walk, shape, start);
        break;
    case FORM_FILTER_PROGRAM:
        walk_input(walk, start, sizeof(struct sock_fprog));
        walk_filter_instructions(walk, start);
        break;
    case FORM_FUTEX_PAIR:
        walk_futex_vector(walk, start, 2, 1);
        break;
    case FORM_FUTEX_VECTOR:
        walk_futex_vector(walk, start, (uint32_t)args[1], (uint32_t)args[1]);
        break;
    case FORM_INTERFACE_LIST:
        walk_interface_list(walk, shape, start);
        break;
    case FORM_IO_BLOCKS:
        walk_io_blocks(walk, start);
        break;
    case FORM_NODE_MASK:
        walk_node_mask(walk, shape, start);
        break;
    case FORM_PAGE_VECTOR:
        walk_output(walk, start, args[1] / PAGE_BYTES + (args[1] % PAGE_BYTES != 0));
        break;
    case FORM_RECEIVED_QUEUE_MESSAGE:
        walk_output(walk, start, sizeof(long) + walk_transferred(walk, (uint32_t)args[2]));
        break;
    case FORM_SENT_QUEUE_MESSAGE:
        walk_input(walk, start, sizeof(long) + (args[2] <= INT32_MAX ? args[2] : 0));
        break;
    case FORM_SIGSET_PAIR:
        walk_sigset_pair(walk, start);
        break;
    default:
        walk_socket_filter(walk, start);
        break;
    }
}
