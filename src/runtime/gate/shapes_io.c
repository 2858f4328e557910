/* Scattered buffers, socket messages, and the sets of descriptors that a call waits on. */
#include "runtime/arch/sys.h"
#include "runtime/gate/shapes_forms.h"
#include "runtime/gate/shapes_state.h"
#include "runtime/guard/program_memory.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/uio.h>

#define WALK_MEMBER(walk, start, type, member, use)                                                                    \
    walk_span(walk, (start) + offsetof(type, member), sizeof(((type *)NULL)->member), use)

_Static_assert(sizeof(((struct syscall_call *)NULL)->memo) >= MEMO_BATCH * sizeof(uint64_t) + MAX_VECTOR_LENGTH,
               "the memo must hold a byte for each message of a batch");

static void walk_vector_entries(const struct shape_walk *walk, uintptr_t vector, uint64_t count)
{
    if (count <= MAX_VECTOR_LENGTH)
        walk_input(walk, vector, count * sizeof(struct iovec));
}

/* Visits the first `bytes` of the buffers that a vector lists. */
static void walk_buffers(const struct shape_walk *walk, uintptr_t vector, uint64_t count, uint64_t bytes, unsigned use)
{
    if (count > MAX_VECTOR_LENGTH)
        return;
    for (uint64_t i = 0; i < count && bytes != 0; i++) {
        struct iovec buffer;
        if (program_read(&buffer, vector + i * sizeof buffer, sizeof buffer) != sizeof buffer)
            return;
        uint64_t size = min_u64(buffer.iov_len, bytes);
        walk_follow(walk, vector + i * sizeof buffer);
        walk_span(walk, (uintptr_t)buffer.iov_base, size, use);
        if (!walk_is_plan(walk))
            bytes -= size;
    }
}

static void walk_vector(const struct shape_walk *walk, uintptr_t vector, uint64_t count, unsigned use)
{
    walk_vector_entries(walk, vector, count);
    walk_buffers(walk, vector, count, walk_transferred(walk, INT32_MAX), use);
    if (use == SPAN_READ && walk_may_have_sent(walk))
        walk_buffers(walk, vector, count, INT32_MAX, SPAN_MAY_READ);
}

static void walk_remote_vector(const struct shape_walk *walk, uintptr_t vector, uint64_t count, unsigned use)
{
    int64_t own_pid = SYS(getpid);
    /* Signal 0 only asks whether that is one of our threads. */
    if (SYS(tgkill, own_pid, walk->call->args[0], 0) == 0)
        walk_vector(walk, vector, count, use);
    else
        walk_vector_entries(walk, vector, count);
}

/* vmsplice reads its buffers or writes them, according to the end of the pipe that it is given. */
static void walk_pipe_vector(const struct shape_walk *walk, uintptr_t vector)
{
    unsigned use = SPAN_READ | SPAN_WRITE;
    if (!walk_is_plan(walk))
        use = descriptor_is_writable((int)walk->call->args[0]) ? SPAN_READ : SPAN_WRITE;
    walk_vector(walk, vector, walk->call->args[2], use);
}

/* With MSG_TRUNC, TCP counts the bytes and drops them. Other sockets fill the buffer and count what did not fit. */
static bool discards_data(const struct shape_walk *walk, uint64_t flags)
{
    return !walk_is_plan(walk) && (flags & MSG_TRUNC) && descriptor_is_tcp((int)walk->call->args[0]);
}

static void walk_socket_buffer(const struct shape_walk *walk, uintptr_t buffer)
{
    if (!discards_data(walk, walk->call->args[3]))
        walk_span(walk, buffer, walk_transferred(walk, min_u64(walk->call->args[2], INT32_MAX)), SPAN_WRITE);
}

/* Each call that takes messages has them as its second argument. */
static void follow_header(const struct shape_walk *walk)
{
    walk_follow_argument(walk, 1);
}

static bool load_message(const struct shape_walk *walk, uintptr_t start, struct msghdr *message)
{
    size_t size = start ? program_read(message, start, sizeof *message) : 0;
    follow_header(walk);
    walk_input(walk, start, size);
    return size == sizeof *message;
}

static void walk_sent_message(const struct shape_walk *walk, uintptr_t start, uint64_t bytes)
{
    struct msghdr message;
    if (!load_message(walk, start, &message))
        return;
    if (message.msg_name && (int)message.msg_namelen < 0)
        return;
    walk_follow(walk, start + offsetof(struct msghdr, msg_name));
    walk_input(walk, (uintptr_t)message.msg_name, min_u64(message.msg_namelen, sizeof(struct sockaddr_storage)));
    walk_follow(walk, start + offsetof(struct msghdr, msg_iov));
    walk_vector_entries(walk, (uintptr_t)message.msg_iov, message.msg_iovlen);
    walk_follow(walk, start + offsetof(struct msghdr, msg_control));
    if (message.msg_controllen <= INT32_MAX)
        walk_input(walk, (uintptr_t)message.msg_control, message.msg_controllen);
    walk_buffers(walk, (uintptr_t)message.msg_iov, message.msg_iovlen, bytes, SPAN_READ);
}

/* The kernel leaves the padding after each control message alone. */
static void walk_received_control(const struct shape_walk *walk, uintptr_t start, uint64_t size)
{
    if (walk_is_plan(walk)) {
        walk_span(walk, start, size, SPAN_WRITE);
        return;
    }
    uint64_t length = 0;
    for (uint64_t at = 0; at < size && program_load(start + at, &length) && length != 0; at += CMSG_ALIGN(length)) {
        length = min_u64(length, size - at);
        walk_span(walk, start + at, length, SPAN_WRITE);
    }
}

/* The room for the sender's address, which the kernel replaces with the address's full length. */
static uint64_t name_room_on_entry(const struct shape_walk *walk, size_t index, const struct msghdr *message)
{
    if (walk_is_plan(walk))
        ((uint8_t *)&walk->memo[MEMO_BATCH])[index] =
            (uint8_t)min_u64(message->msg_namelen, sizeof(struct sockaddr_storage));
    return ((const uint8_t *)&walk->call->memo[MEMO_BATCH])[index];
}

static bool walk_empty_message(const struct shape_walk *walk, uintptr_t start, struct msghdr *message)
{
    if (!load_message(walk, start, message))
        return false;
    walk_follow(walk, start + offsetof(struct msghdr, msg_iov));
    walk_vector_entries(walk, (uintptr_t)message->msg_iov, message->msg_iovlen);
    return true;
}

static void walk_received_message(const struct shape_walk *walk, uintptr_t start, size_t index, uint64_t bytes)
{
    struct msghdr message;
    if (!walk_empty_message(walk, start, &message) || !walk_succeeds(walk))
        return;
    walk_buffers(walk, (uintptr_t)message.msg_iov, message.msg_iovlen, bytes, SPAN_WRITE);
    walk_follow(walk, start + offsetof(struct msghdr, msg_control));
    walk_received_control(walk, (uintptr_t)message.msg_control, message.msg_controllen);
    walk_follow(walk, start + offsetof(struct msghdr, msg_name));
    walk_span(walk, (uintptr_t)message.msg_name,
              min_u64(name_room_on_entry(walk, index, &message), message.msg_namelen), SPAN_WRITE);
    follow_header(walk);
    if (message.msg_name)
        WALK_MEMBER(walk, start, struct msghdr, msg_namelen, SPAN_WRITE);
    WALK_MEMBER(walk, start, struct msghdr, msg_flags, SPAN_WRITE);
    WALK_MEMBER(walk, start, struct msghdr, msg_controllen, SPAN_WRITE);
}

/* A batch ends early at a message that fails, once that is read, and also when its time is up. */
static void walk_failed_message(const struct shape_walk *walk, uintptr_t start, bool sent)
{
    struct msghdr message;
    const uintptr_t timeout = walk->call->args[4];
    uint64_t left[2] = {0, 0};
    if (sent)
        walk_sent_message(walk, start, 0);
    else if (!walk_succeeds(walk) || timeout == 0 ||
             (program_read(left, timeout, sizeof left) != 0 && (left[0] | left[1])))
        walk_empty_message(walk, start, &message);
}

/* The result counts messages, and each message its bytes. */
static void walk_batch(const struct shape_walk *walk, uintptr_t batch, bool sent)
{
    uint64_t room = min_u64((uint32_t)walk->call->args[2], MAX_VECTOR_LENGTH);
    uint64_t count = walk_transferred(walk, room);
    bool carries_data = walk_succeeds(walk) && (sent || !discards_data(walk, walk->call->args[3]));
    for (size_t i = 0; i < count && batch != 0; i++) {
        uintptr_t start = batch + i * sizeof(struct mmsghdr);
        uintptr_t length = start + offsetof(struct mmsghdr, msg_len);
        uint64_t bytes = 0;
        if (carries_data)
            bytes = walk_is_plan(walk) ? INT32_MAX : load_length(length);
        if (sent)
            walk_sent_message(walk, start, bytes);
        else
            walk_received_message(walk, start, i, bytes);
        follow_header(walk);
        walk_output(walk, length, sizeof(unsigned));
    }
    if (count < room && batch != 0)
        walk_failed_message(walk, batch + count * sizeof(struct mmsghdr), sent);
}

static void walk_poll_array(const struct shape_walk *walk, uintptr_t array, uint32_t count)
{
    if (walk_is_plan(walk)) {
        walk_span(walk, array, count * sizeof(struct pollfd), SPAN_READ | SPAN_WRITE);
        return;
    }
    if (array == 0 || (walk->call->result < 0 && walk->call->result != -EINTR))
        return;
    walk_span(walk, array, count * sizeof(struct pollfd), SPAN_READ);
    for (size_t i = 0; i < count; i++)
        WALK_MEMBER(walk, array + i * sizeof(struct pollfd), struct pollfd, revents, SPAN_WRITE);
}

/* select takes a number of descriptors, then three sets. The kernel cuts that number down to the size of the table of
 * descriptors, and copies the sets in whole words. */
static void walk_descriptor_sets(const struct shape_walk *walk)
{
    const uint64_t *args = walk->call->args;
    if ((int32_t)args[0] <= 0 || (!walk_is_plan(walk) && walk->call->result == -EINVAL))
        return;
    const uint32_t words = ((uint32_t)args[0] + 63) / 64;
    const uint64_t size = (walk_is_plan(walk) ? words : descriptor_table_words(words)) * sizeof(uint64_t);
    for (unsigned set = 1; set <= 3; set++)
        walk_span(walk, walk_follow_argument(walk, set), size, SPAN_READ);
    for (unsigned set = 1; set <= 3; set++)
        walk_output(walk, walk_follow_argument(walk, set), size);
}

/* A timeout of zero is not written back, nor is one that the kernel rejects. */
static void walk_countdown(const struct shape_walk *walk, uintptr_t start)
{
    uint64_t time[2] = {0, 0};
    if (start == 0)
        return;
    program_read(time, start, sizeof time);
    const uint64_t seconds = walk_on_entry(walk, MEMO_FIRST, time[0]);
    const uint64_t fraction = walk_on_entry(walk, MEMO_SECOND, time[1]);
    walk_span(walk, start, sizeof time, SPAN_READ);
    if ((seconds | fraction) != 0 &&
        (walk_is_plan(walk) || walk->call->result != -EINVAL || time[0] != seconds || time[1] != fraction))
        walk_span(walk, start, sizeof time, SPAN_WRITE);
}

void walk_io(const struct shape_walk *walk, const struct shape *shape)
{
    const uint64_t *args = walk->call->args;
    uintptr_t start = walk->start;
    switch (shape->form) {
    case SHAPE_VECTOR:
        walk_vector(walk, start, walk->count, shape->use);
        break;
    case SHAPE_REMOTE_VECTOR:
        walk_remote_vector(walk, start, walk->count, shape->use);
        break;
    case SHAPE_PIPE_VECTOR:
        walk_pipe_vector(walk, start);
        break;
    case SHAPE_SOCKET_BUFFER:
        walk_socket_buffer(walk, start);
        break;
    case SHAPE_SENT_MESSAGE:
        walk_sent_message(walk, start, walk_transferred(walk, INT32_MAX));
        break;
    case SHAPE_RECEIVED_MESSAGE:
        walk_received_message(walk, start, 0, discards_data(walk, args[2]) ? 0 : walk_transferred(walk, INT32_MAX));
        break;
    case SHAPE_SENT_MESSAGES:
    case SHAPE_RECEIVED_MESSAGES:
        walk_batch(walk, start, shape->form == SHAPE_SENT_MESSAGES);
        break;
    case SHAPE_POLL_ARRAY:
        walk_poll_array(walk, start, (uint32_t)walk->count);
        break;
    case SHAPE_DESCRIPTOR_SETS:
        walk_descriptor_sets(walk);
        break;
    default:
        walk_countdown(walk, start);
        break;
    }
}
