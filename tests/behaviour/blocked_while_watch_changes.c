/*
 * A call that is blocked while the watch on its buffer changes takes effect once, and in full. It is recorded if the
 * object is watched when the bytes move.
 *
 * record: --depth 1
 * varies: values
 */
#include "changes.h"

#include <netinet/in.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/uio.h>

/* Every buffer ends with the object. A large one is more than a pipe holds, so its end is read last. */
enum { LARGE = 40 * PAGE + 100, OBJECT_SIZE = 4, STATUS = 7 };

static char *large;
static char *object;
static int ends[2];
static pid_t child;

static void open_pipe(void)
{
    CHECK(pipe(ends) == 0);
}

static void open_datagrams(void)
{
    CHECK(socketpair(AF_UNIX, SOCK_DGRAM, 0, ends) == 0);
}

static void open_stream_with_a_start(void)
{
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0 && write(ends[1], "zero", 4) == 4);
}

static void open_datagrams_with_a_start(void)
{
    open_datagrams();
    CHECK(write(ends[1], "zero", 4) == 4);
}

static void open_connection_with_a_start(void)
{
    struct sockaddr_in place = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    struct sockaddr *address = (struct sockaddr *)&place;
    socklen_t size = sizeof place;
    const int listener = socket(AF_INET, SOCK_STREAM, 0);
    CHECK(bind(listener, address, size) == 0 && listen(listener, 1) == 0 && getsockname(listener, address, &size) == 0);
    ends[0] = socket(AF_INET, SOCK_STREAM, 0);
    skip_unless(connect(ends[0], address, size) == 0, "the loopback interface is down");
    ends[1] = accept(listener, NULL, NULL);
    CHECK(close(listener) == 0 && write(ends[1], "zero", 4) == 4);
}

/* The descriptor asks for every signal, so it would also take one that the tracer sends. */
static void open_signals(void)
{
    sigset_t all;
    sigfillset(&all);
    CHECK(pthread_sigmask(SIG_BLOCK, &all, NULL) == 0);
    ends[0] = signalfd(-1, &all, 0);
    ends[1] = dup(ends[0]);
}

static void start_child(void)
{
    open_pipe();
    child = fork();
    if (child == 0) {
        char byte = 0;
        close(ends[1]);
        _exit(read(ends[0], &byte, 1) == 1 ? STATUS : 1);
    }
}

static void call_wait4(void)
{
    CHECK(wait4(child, (int *)object, 0, NULL) == child);
}

static void call_read(void)
{
    CHECK(read(ends[0], object, OBJECT_SIZE) == OBJECT_SIZE);
}

static void call_recv(void)
{
    CHECK(recv(ends[0], object, OBJECT_SIZE, 0) == OBJECT_SIZE);
}

static void call_recv_all(void)
{
    CHECK(recv(ends[0], object - 4, 4 + OBJECT_SIZE, MSG_WAITALL) == 4 + OBJECT_SIZE);
    CHECK(memcmp(object - 4, "zero", 4) == 0);
}

static void call_recvmmsg(void)
{
    struct iovec vectors[] = {{object - 4, 4}, {object, OBJECT_SIZE}};
    struct mmsghdr batch[] = {{.msg_hdr = {.msg_iov = &vectors[0], .msg_iovlen = 1}},
                              {.msg_hdr = {.msg_iov = &vectors[1], .msg_iovlen = 1}}};
    CHECK(recvmmsg(ends[0], batch, LENGTH(batch), 0, NULL) == LENGTH(batch));
    CHECK(batch[0].msg_len == 4 && batch[1].msg_len == OBJECT_SIZE && memcmp(object - 4, "zero", 4) == 0);
}

static void call_recv_until_reset(void)
{
    CHECK(recv(ends[0], object - 4, 4 + OBJECT_SIZE, MSG_WAITALL) == 4);
}

static void call_read_signal(void)
{
    const ssize_t size = sizeof(struct signalfd_siginfo);
    char *info = object + OBJECT_SIZE - size;
    CHECK(read(ends[0], info, size) == size && *(uint32_t *)info == SIGUSR1);
}

static void call_write(void)
{
    CHECK(write(ends[1], large, LARGE) == LARGE);
}

static void call_writev(void)
{
    const struct iovec vector[] = {{large, 1000}, {large + 1000, LARGE - 2000}, {large + LARGE - 1000, 1000}};
    CHECK(writev(ends[1], vector, LENGTH(vector)) == LARGE);
}

/* A call that is repeated after it took effect would get the second message. */
static void send_two(void)
{
    CHECK(write(ends[1], "1111", 4) == 4 && write(ends[1], "2222", 4) == 4);
}

static void reset_connection(void)
{
    const struct linger at_once = {.l_onoff = 1};
    CHECK(setsockopt(ends[1], SOL_SOCKET, SO_LINGER, &at_once, sizeof at_once) == 0 && close(ends[1]) == 0);
    ends[1] = dup(ends[0]);
}

static void send_signal(void)
{
    CHECK(kill(getpid(), SIGUSR1) == 0);
}

static char byte_at(size_t offset)
{
    return (char)(offset % 251);
}

static void drain(void)
{
    char piece[PAGE];
    for (size_t total = 0; total < LARGE;) {
        const ssize_t size = read(ends[0], piece, sizeof piece);
        CHECK(size > 0);
        for (ssize_t i = 0; i < size; i++)
            CHECK(piece[i] == byte_at(total++));
    }
}

static void check_status(void)
{
    CHECK(*(int *)object == STATUS << 8);
}

static void check_first_message(void)
{
    char rest[8];
    CHECK(memcmp(object, "1111", 4) == 0 && read(ends[0], rest, sizeof rest) == 4 && memcmp(rest, "2222", 4) == 0);
}

static void check_nothing_repeated(void)
{
    int waiting = -1;
    CHECK(ioctl(ends[0], FIONREAD, &waiting) == 0 && waiting == 0);
}

static void check_error_is_left(void)
{
    char byte = 0;
    CHECK(recv(ends[0], &byte, 1, 0) == -1 && errno == ECONNRESET);
}

static void check_signal_is_taken(void)
{
    sigset_t pending;
    CHECK(sigpending(&pending) == 0 && !sigismember(&pending, SIGUSR1));
}

static const struct call {
    const char *label;
    void (*prepare)(void);
    void (*block)(void);
    void (*release)(void);
    void (*check)(void);
    const char *event; /* NULL if the call ends before it reaches the object */
} calls[] = {
    {"wait4", start_child, call_wait4, send_two, check_status, "write new=0x700 via=syscall:wait4"},
    {"read", open_pipe, call_read, send_two, check_first_message, "write new=text:1111 via=syscall:read"},
    {"datagram", open_datagrams, call_recv, send_two, check_first_message, "write new=text:1111 via=syscall:recvfrom"},
    {"waitall", open_stream_with_a_start, call_recv_all, send_two, check_first_message,
     "write new=text:1111 via=syscall:recvfrom"},
    {"batch", open_datagrams_with_a_start, call_recvmmsg, send_two, check_first_message,
     "write new=text:1111 via=syscall:recvmmsg"},
    {"reset", open_connection_with_a_start, call_recv_until_reset, reset_connection, check_error_is_left, NULL},
    {"write", open_pipe, call_write, drain, check_nothing_repeated, "read size=4 via=syscall:write"},
    {"writev", open_pipe, call_writev, drain, check_nothing_repeated, "read size=4 via=syscall:writev"},
    {"signalfd", open_signals, call_read_signal, send_signal, check_signal_is_taken, "write new=0 via=syscall:read"},
};

int main(void)
{
    large = map_pages(LARGE / PAGE + 1);
    object = large + LARGE - OBJECT_SIZE;
    for (const struct call *call = calls; call < calls + LENGTH(calls); call++) {
        for (enum change change = 0; change < CHANGES; change++) {
            for (size_t i = 0; i < LARGE; i++)
                large[i] = byte_at(i);
            struct trial trial = {.change = change, .object = object, .size = OBJECT_SIZE, .call = call->block};
            call->prepare();
            trial_begin(&trial, call->label);
            trial_change(&trial);
            call->release();
            trial_end(&trial);
            call->check();
            CHECK(close(ends[0]) == 0 && close(ends[1]) == 0);
            if (call->event != NULL)
                EXPECT_TOTAL(ends_recorded(change), "%s %s tid=%d", call->event, trial.name, trial.tid);
        }
    }
    return 0;
}
