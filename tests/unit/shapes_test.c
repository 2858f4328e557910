/*
 * Holds the system call table against the running kernel. Each call is really made, on memory in an arena: the spans
 * must be the stated ones, lie within the plan, and cover every byte that the kernel changed. A write must also
 * change the FILLER under it.
 */
#include "runtime/core/safe_memory.h"
#include "runtime/gate/shapes.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <linux/filter.h>
#include <linux/futex.h>
#include <net/if.h>
#include <netinet/in.h>
#include <poll.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/msg.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

enum { ARENA_SIZE = 2048, FILLER = 0xa5, UNMAPPED = 4096 };

static _Alignas(16) unsigned char arena[ARENA_SIZE];
static int sockets[2];
static bool described;

size_t safe_read(void *to, uintptr_t from, size_t size)
{
    if (from <= UNMAPPED)
        return 0;
    memcpy(to, (const void *)from, size);
    return size;
}

bool safe_load(uintptr_t from, uint64_t *word)
{
    return safe_read(word, from, sizeof *word) != 0;
}

size_t safe_string_size(uintptr_t string, size_t limit)
{
    return string <= UNMAPPED ? 0 : MIN(strnlen((const char *)string, limit) + 1, limit);
}

struct spans {
    unsigned char uses[ARENA_SIZE];
    GString *text;
};

static void note_span(void *context, uintptr_t start, size_t size, unsigned use)
{
    struct spans *spans = context;
    size_t offset = start - (uintptr_t)arena;
    if (offset >= ARENA_SIZE)
        return;
    for (size_t i = offset; i < ARENA_SIZE && i - offset < size; i++)
        spans->uses[i] |= use;
    const char *kind = use == SPAN_READ ? "r" : use == SPAN_WRITE ? "w" : "u";
    g_string_append_printf(spans->text, "%s%s%zu+%zu", spans->text->len ? " " : "", kind, offset, size);
}

static int64_t check_call(const char *expected, struct syscall_call call)
{
    unsigned char before[ARENA_SIZE];
    struct spans planned = {.text = g_string_new("")};
    struct spans done = {.text = g_string_new("")};
    memcpy(before, arena, sizeof before);
    memset(call.memo, FILLER, sizeof call.memo);

    described = shapes_visit_planned(&call, note_span, &planned);
    const uint64_t *args = call.args;
    long result = syscall((long)call.number, args[0], args[1], args[2], args[3], args[4], args[5]);
    call.result = result == -1 ? -errno : result;
    shapes_visit_done(&call, note_span, &done);

    assert_string_equal(done.text->str, expected);
    size_t run = 0;
    for (size_t i = 0; i < ARENA_SIZE; i++) {
        bool written = done.uses[i] & SPAN_WRITE;
        run = written && before[i] == FILLER && arena[i] == FILLER ? run + 1 : 0;
        if (done.uses[i] & ~planned.uses[i])
            fail_msg("byte %zu of \"%s\" is outside the plan \"%s\"", i, expected, planned.text->str);
        if (arena[i] != before[i] && !written)
            fail_msg("the kernel wrote byte %zu, outside \"%s\"", i, expected);
        if (run == sizeof(uint32_t))
            fail_msg("the kernel did not write byte %zu of \"%s\"", i, expected);
    }
    g_string_free(planned.text, TRUE);
    g_string_free(done.text, TRUE);
    memset(arena, FILLER, sizeof arena);
    return call.result;
}

/* `expected` lists spans of the arena as r, w or u, then offset+size. The arena is refilled afterwards. */
#define CHECK(expected, name, ...)                                                                                     \
    check_call(expected, (struct syscall_call){.number = SYS_##name, .args = {__VA_ARGS__}})
#define AT(offset) ((uintptr_t)arena + (offset))
#define PUT(offset, type, ...) ((uintptr_t)memcpy(arena + (offset), &(type){__VA_ARGS__}, sizeof(type)))

static uintptr_t put_string(size_t offset, const char *text)
{
    return (uintptr_t)memcpy(arena + offset, text, strlen(text) + 1);
}

static uintptr_t put_vector(void)
{
    return PUT(0, struct iovec[3], {arena + 100, 4}, {arena + 200, 0}, {arena + 300, 8});
}

static void send_text(const char *text)
{
    assert_int_equal(write(sockets[0], text, strlen(text)), strlen(text));
}

static int set_up(void **state)
{
    (void)state;
    memset(arena, FILLER, sizeof arena);
    return socketpair(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK, 0, sockets);
}

static int tear_down(void **state)
{
    (void)state;
    return close(sockets[0]) | close(sockets[1]);
}

static void buffers_cover_what_was_transferred(void **state)
{
    (void)state;
    CHECK("r8+5", write, sockets[0], AT(8), 5);
    send_text("hello");
    CHECK("", read, sockets[1], (uintptr_t)(char[8]){0}, 8);
    CHECK("w16+5", read, sockets[1], AT(16), 100);
    assert_int_equal(CHECK("", read, sockets[1], AT(16), 100), -EAGAIN);
    assert_int_equal(CHECK("", write, -1, AT(16), 100), -EBADF);
    CHECK("", getgroups, 0, AT(0));
}

static void strings_are_read_even_by_calls_that_fail(void **state)
{
    (void)state;
    assert_int_equal(CHECK("r0+11", openat, AT_FDCWD, put_string(0, "/no/such/x"), O_RDONLY), -ENOENT);
    assert_int_equal(CHECK("r0+2", openat, -1, put_string(0, "x"), O_RDONLY), -EBADF);
    assert_int_equal(CHECK("", openat, AT_FDCWD, UNMAPPED, O_RDONLY), -EFAULT);
    CHECK("r0+11", stat, put_string(0, "/no/such/x"), AT(64));
    CHECK("r0+11 r64+24 r100+2 r200+4 r400+8", execve, put_string(0, "/no/such/x"),
          PUT(64, uintptr_t[3], put_string(100, "a"), put_string(200, "bcd"), 0), PUT(400, uintptr_t, 0));
    CHECK("r0+16 w0+1", readlink, put_string(0, "/proc/self/root"), AT(0), 100);
}

static void structs_have_the_kernels_sizes(void **state)
{
    (void)state;
    CHECK("r0+2 w64+144", stat, put_string(0, "/"), AT(64));
    CHECK("r0+2 w64+256", statx, AT_FDCWD, put_string(0, "/"), 0, 0x7ff, AT(64));
    CHECK("r0+2 w64+120", statfs, put_string(0, "/"), AT(64));
    CHECK("w0+390", uname, AT(0));
    CHECK("w0+112", sysinfo, AT(0));
    CHECK("w0+32", times, AT(0));
    CHECK("w0+144", getrusage, 0, AT(0));
    CHECK("w0+16 w32+8", gettimeofday, AT(0), AT(32));
    CHECK("w0+32", rt_sigaction, SIGUSR1, 0, AT(0), 8);
    CHECK("r0+8 w64+8", rt_sigprocmask, SIG_BLOCK, PUT(0, uint64_t, 0), AT(64), 8);
    CHECK("w0+24", sigaltstack, 0, AT(0));
    CHECK("w0+16", prlimit64, 0, 0, 0, AT(0));
    CHECK("w0+4 w8+4 w16+4", getresuid, AT(0), AT(8), AT(16));
    CHECK("w0+48", sched_getattr, 0, AT(0), 48, 0);
    CHECK("r0+8 w64+24", capget, PUT(0, uint32_t[2], 0x20080522, 0), AT(64));
    CHECK("r0+4 w0+4", capget, PUT(0, uint32_t[2], 0, 0), 0);
    CHECK("w0+1", mincore, AT(0) & ~(uintptr_t)4095, 1, AT(0));
}

static void vectors_end_with_the_data(void **state)
{
    (void)state;
    send_text("123456");
    CHECK("r0+48 w100+4 w300+2", readv, sockets[1], put_vector(), 3);
    CHECK("r0+48", readv, sockets[1], put_vector(), 3);
    CHECK("r0+48 r100+4 r300+8", writev, sockets[0], put_vector(), 3);
    CHECK("", writev, sockets[0], put_vector(), 5000);

    int ends[2];
    assert_int_equal(pipe(ends), 0);
    CHECK("r0+48 r100+4 r300+8", vmsplice, ends[1], put_vector(), 3, 0);
    assert_int_equal(read(ends[0], (char[12]){0}, 12), 12);
    assert_int_equal(write(ends[1], "12345", 5), 5);
    CHECK("r0+48 w100+4 w300+1", vmsplice, ends[0], put_vector(), 3, 0);
    close(ends[0]);
    close(ends[1]);
}

static void lengths_are_read_and_written(void **state)
{
    (void)state;
    int socket_fd = socket(AF_INET, SOCK_DGRAM, 0);
    CHECK("r64+4 w0+16 w64+4", getsockname, socket_fd, AT(0), PUT(64, socklen_t, 60));
    CHECK("r64+4 w0+6 w64+4", getsockname, socket_fd, AT(0), PUT(64, socklen_t, 6));
    CHECK("r64+4 w0+4 w64+4", getsockopt, socket_fd, SOL_SOCKET, SO_TYPE, AT(0), PUT(64, socklen_t, 60));
    CHECK("", getsockname, -1, AT(0), PUT(64, socklen_t, 60));
    PUT(64, struct sock_filter, .code = BPF_RET);
    CHECK("r0+16 r64+8", setsockopt, socket_fd, SOL_SOCKET, SO_ATTACH_FILTER,
          PUT(0, struct sock_fprog, 1, (void *)AT(64)), sizeof(struct sock_fprog));
    close(socket_fd);
}

static uintptr_t put_message(size_t control_size)
{
    return PUT(400, struct msghdr, .msg_iov = (void *)put_vector(), .msg_iovlen = 3, .msg_control = arena + 512,
               .msg_controllen = control_size);
}

static void messages_carry_data_and_control(void **state)
{
    (void)state;
    PUT(512, struct cmsghdr, .cmsg_len = CMSG_LEN(sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS);
    PUT(528, int, STDERR_FILENO);
    memset(arena + 100, 1, 4);
    memset(arena + 300, 1, 8);
    CHECK("r400+56 r0+48 r512+24 r100+4 r300+8", sendmsg, sockets[0], put_message(24), 0);
    CHECK("r400+56 r0+48 w100+4 w300+8 w512+20 w448+4 w440+8", recvmsg, sockets[1], put_message(64), 0);
    CHECK("r400+56 r0+48", recvmsg, sockets[1], put_message(64), 0);
}

static uintptr_t put_batch(void)
{
    PUT(0, struct iovec[3], {arena + 100, 8}, {arena + 200, 8}, {arena + 300, 8});
    for (size_t i = 0; i < 3; i++)
        PUT(512 + 64 * i, struct msghdr, .msg_iov = (void *)AT(16 * i), .msg_iovlen = 1);
    return AT(512);
}

static void batches_count_messages(void **state)
{
    (void)state;
    send_text("abc");
    send_text("defgh");
    CHECK("r512+56 r0+16 w100+3 w560+4 w552+8 w568+4 r576+56 r16+16 w200+5 w624+4 w616+8 w632+4", recvmmsg, sockets[1],
          put_batch(), 3, 0, 0);
    CHECK("r512+56 r0+16 r100+8 w568+4 r576+56 r16+16 r200+8 w632+4", sendmmsg, sockets[0], put_batch(), 2, 0);
}

static void truncation_stays_within_the_buffer(void **state)
{
    (void)state;
    send_text("0123456789");
    assert_int_equal(CHECK("w0+4", recvfrom, sockets[1], AT(0), 4, MSG_TRUNC), 10);

    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    int stream = socket(AF_INET, SOCK_STREAM, 0);
    /* A TCP socket can connect to itself. */
    if (bind(stream, (void *)&address, size) != 0 || getsockname(stream, (void *)&address, &size) != 0 ||
        connect(stream, (void *)&address, size) != 0)
        skip();
    assert_int_equal(write(stream, "0123456789", 10), 10);
    assert_int_equal(CHECK("", recvfrom, stream, AT(0), 8, MSG_TRUNC), 8);
    CHECK("w0+2", recvfrom, stream, AT(0), 8, 0);
    close(stream);
}

static void waiting_writes_only_the_answers(void **state)
{
    (void)state;
    CHECK("r0+16 w6+2 w14+2", poll, PUT(0, struct pollfd[2], {sockets[0], POLLOUT, -1}, {sockets[1], POLLIN, -1}), 2,
          0);
    CHECK("r64+16 r0+8 w0+8", select, 20, PUT(0, uint64_t, 0), 0, 0, PUT(64, struct timeval, 0, 0));
    CHECK("r128+16 r160+8 r64+16 w64+16", pselect6, 0, 0, 0, 0, PUT(64, struct timespec, 0, 1000),
          PUT(128, uint64_t[2], PUT(160, uint64_t, 0), 8));

    int poller = epoll_create1(0);
    CHECK("r0+12", epoll_ctl, poller, EPOLL_CTL_ADD, sockets[0], PUT(0, struct epoll_event, .events = EPOLLOUT));
    CHECK("w0+12", epoll_wait, poller, AT(0), 8, 0);
    CHECK("", epoll_ctl, poller, EPOLL_CTL_DEL, sockets[0], AT(0));
    close(poller);
}

static void ignore_signal(int number)
{
    (void)number;
}

static void interruption_writes_the_remainder(void **state)
{
    (void)state;
    CHECK("r0+16", nanosleep, PUT(0, struct timespec, 0, 1), AT(64));
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = ignore_signal}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 2000}, {0, 2000}}, NULL);
    CHECK("r0+16 w64+16", nanosleep, PUT(0, struct timespec, 100, 0), AT(64));
    CHECK("r0+16 w64+16", clock_nanosleep, CLOCK_MONOTONIC, 0, PUT(0, struct timespec, 100, 0), AT(64));
    CHECK("r0+16", clock_nanosleep, CLOCK_MONOTONIC, TIMER_ABSTIME, PUT(0, struct timespec, INT32_MAX, 0), AT(64));
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 0}, {0, 0}}, NULL);
}

static pid_t start_child(void)
{
    pid_t child = fork();
    if (child == 0)
        _exit(3);
    return child;
}

static void children_are_reported(void **state)
{
    (void)state;
    CHECK("w0+4 w64+144", wait4, start_child(), AT(0), 0, AT(64));
    CHECK("w256+144 w0+12 w16+12", waitid, P_PID, start_child(), AT(0), WEXITED, AT(256));
    assert_int_equal(CHECK("w0+12 w16+12", waitid, P_ALL, 0, AT(0), WEXITED, AT(256)), -ECHILD);
}

static void queue_messages_start_with_a_type(void **state)
{
    (void)state;
    int queue = msgget(IPC_PRIVATE, 0600);
    if (queue < 0)
        skip();
    CHECK("r0+13", msgsnd, queue, PUT(0, long[2], 1, 0), 5, 0);
    CHECK("w0+13", msgrcv, queue, AT(0), 100, 0, 0);
    CHECK("w0+120", msgctl, queue, IPC_STAT, AT(0));
    CHECK("", msgctl, queue, IPC_RMID, AT(0));
}

static void requests_select_the_shape(void **state)
{
    (void)state;
    CHECK("w0+4", ioctl, sockets[0], FIONREAD, AT(0));
    CHECK("r0+4", ioctl, sockets[0], FIONBIO, PUT(0, int, 1));
    CHECK("r0+40 w0+40", ioctl, sockets[0], SIOCGIFINDEX, PUT(0, struct ifreq, .ifr_name = "lo"));
    CHECK("", fcntl, sockets[0], F_GETFL, AT(0));
    CHECK("w0+8", fcntl, sockets[0], F_GETOWN_EX, AT(0));
    CHECK("w0+16", prctl, PR_GET_NAME, AT(0));
    CHECK("r0+15", prctl, PR_SET_NAME, put_string(0, "a name that is too long"));
    CHECK("r0+4", futex, PUT(0, int, 1), FUTEX_WAIT_PRIVATE, 0, 0);
    CHECK("", futex, PUT(0, int, 1), FUTEX_WAKE_PRIVATE, 1);
    CHECK("u8+4", futex, AT(0), FUTEX_WAKE_OP_PRIVATE, 1, 1, PUT(8, int, 1), FUTEX_OP(FUTEX_OP_ADD, 1, 0, 0));
    CHECK("u0+4", futex, PUT(0, int, 0), FUTEX_LOCK_PI_PRIVATE, 0, 0);
    assert_true(described);

    int terminal = open("/dev/ptmx", O_RDWR | O_NOCTTY);
    if (terminal < 0)
        skip();
    CHECK("w0+36", ioctl, terminal, TCGETS, AT(0));
    CHECK("w0+8", ioctl, terminal, TIOCGWINSZ, AT(0));
    CHECK("w0+4", ioctl, terminal, TIOCGPTN, AT(0));
    CHECK("r0+4", ioctl, terminal, TIOCSPTLCK, PUT(0, int, 0));
    close(terminal);
}

static void the_unknown_is_left_to_comparison(void **state)
{
    (void)state;
    CHECK("", ioctl, sockets[0], 0x7777, AT(0));
    assert_false(described);
    CHECK("", prctl, 0x7777, AT(0));
    assert_false(described);
    check_call("", (struct syscall_call){.number = 400});
    assert_false(described);
    check_call("", (struct syscall_call){.number = 9999});
    assert_false(described);
    CHECK("", getpid, AT(0));
    assert_true(described);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(buffers_cover_what_was_transferred),
        TEST(strings_are_read_even_by_calls_that_fail),
        TEST(structs_have_the_kernels_sizes),
        TEST(vectors_end_with_the_data),
        TEST(lengths_are_read_and_written),
        TEST(messages_carry_data_and_control),
        TEST(batches_count_messages),
        TEST(truncation_stays_within_the_buffer),
        TEST(waiting_writes_only_the_answers),
        TEST(interruption_writes_the_remainder),
        TEST(children_are_reported),
        TEST(queue_messages_start_with_a_type),
        TEST(requests_select_the_shape),
        TEST(the_unknown_is_left_to_comparison),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
