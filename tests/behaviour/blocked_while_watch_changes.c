/*
 * A call that is blocked while the watch on its buffer changes takes effect once, and in full. It is recorded if the
 * object is watched when the bytes move.
 *
 * record: --depth 1
 * varies: values
 */
#include "changes.h"

#include <sys/ioctl.h>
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

static const struct call {
    const char *label;
    void (*prepare)(void);
    void (*block)(void);
    void (*release)(void);
    void (*check)(void);
    const char *event;
} calls[] = {
    {"wait4", start_child, call_wait4, send_two, check_status, "write new=0x700 via=syscall:wait4"},
    {"read", open_pipe, call_read, send_two, check_first_message, "write new=text:1111 via=syscall:read"},
    {"datagram", open_datagrams, call_recv, send_two, check_first_message, "write new=text:1111 via=syscall:recvfrom"},
    {"waitall", open_stream_with_a_start, call_recv_all, send_two, check_first_message,
     "write new=text:1111 via=syscall:recvfrom"},
    {"write", open_pipe, call_write, drain, check_nothing_repeated, "read size=4 via=syscall:write"},
    {"writev", open_pipe, call_writev, drain, check_nothing_repeated, "read size=4 via=syscall:writev"},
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
            EXPECT_TOTAL(ends_recorded(change), "%s %s tid=%d", call->event, trial.name, trial.tid);
        }
    }
    return 0;
}
