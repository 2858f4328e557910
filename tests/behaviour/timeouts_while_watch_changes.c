/*
 * A timeout expires, and not early, although the page of the call's arguments is armed and disarmed all the while.
 * Only a signal of the program's own makes a sleep store its remainder.
 *
 * record: --depth 1
 * varies: count
 * glibc: musl's select gives the kernel a copy of its timeout
 */
#include "expect.h"

#include <linux/futex.h>
#include <poll.h>
#include <stdatomic.h>
#include <sys/epoll.h>
#include <sys/socket.h>

/* A call whose timeout starts again at each change never returns, so the changes stop after a hundred timeouts. */
enum { TIMEOUT_MS = 150, TIMEOUT_NS = TIMEOUT_MS * 1000000, MOST_CHANGES = 100 * TIMEOUT_MS };
enum { NAP_NS = 2000000 };
enum call { POLL, PPOLL, SELECT, EPOLL_WAIT, NANOSLEEP, NAPS, LONGER_SLEEP, FUTEX, RECV, CALLS };

static struct {
    volatile long object;
    struct pollfd arrays[2];
    fd_set set;
    struct timeval countdown;
    struct epoll_event event;
    struct timespec timeout;
    struct timespec nap;
    struct timespec remaining; /* two sleeps share it */
    struct timespec after_signal;
    int word;
    char byte;
} * page;
static int ends[2];
static atomic_int returned;

/* Some of the many sleeps are interrupted just as they begin or end. */
static bool nap_through_timeout(void)
{
    page->nap.tv_nsec = NAP_NS;
    for (long slept = 0; slept < TIMEOUT_NS; slept += NAP_NS) {
        if (nanosleep(&page->nap, NULL) != 0)
            return false;
    }
    return true;
}

static bool times_out(enum call call)
{
    switch (call) {
    case POLL:
        return poll(&page->arrays[0], 1, TIMEOUT_MS) == 0;
    case PPOLL:
        return ppoll(&page->arrays[1], 1, &page->timeout, NULL) == 0;
    case SELECT:
        return select(ends[0] + 1, &page->set, NULL, NULL, &page->countdown) == 0;
    case EPOLL_WAIT:
        return epoll_wait(epoll_create1(0), &page->event, 1, TIMEOUT_MS) == 0;
    case NANOSLEEP:
        return nanosleep(&page->timeout, &page->remaining) == 0;
    case NAPS:
        return nap_through_timeout();
    case LONGER_SLEEP:
        return nanosleep(&(struct timespec){.tv_nsec = 2L * TIMEOUT_NS}, &page->remaining) == 0;
    case FUTEX:
        return syscall(SYS_futex, &page->word, FUTEX_WAIT_PRIVATE, 0, &page->timeout) == -1 && errno == ETIMEDOUT;
    default:
        return recv(ends[0], &page->byte, 1, 0) == -1 && errno == EAGAIN;
    }
}

THREAD(wait_in_vain)
{
    enum { TICK_NS = 10000000 }; /* A socket counts its timeout in the kernel's ticks. */
    const enum call call = (enum call)(size_t)argument;
    const long start = now_ns();
    CHECK(times_out(call));
    CHECK(now_ns() - start >= (call == LONGER_SLEEP ? 2 : 1) * TIMEOUT_NS - (call == RECV ? TICK_NS : 0));
    dprintf(STDERR_FILENO, "call %d has timed out\n", call);
    returned++;
    return NULL;
}

HANDLER(do_nothing)
{
}

THREAD(sleep_until_signal)
{
    const long asked_s = 1000;
    const long start = now_ns();
    CHECK(nanosleep(&(struct timespec){.tv_sec = asked_s}, &page->after_signal) == -1 && errno == EINTR);
    const long slept = (asked_s - page->after_signal.tv_sec) * 1000000000 - page->after_signal.tv_nsec;
    CHECK(slept >= TIMEOUT_NS && slept <= now_ns() - start);
    return NULL;
}

int main(void)
{
    page = map_pages(1);
    CHECK(socketpair(AF_UNIX, SOCK_DGRAM, 0, ends) == 0);
    page->arrays[0] = page->arrays[1] = (struct pollfd){.fd = ends[0], .events = POLLIN};
    FD_SET(ends[0], &page->set);
    page->countdown.tv_usec = TIMEOUT_NS / 1000;
    page->timeout.tv_nsec = TIMEOUT_NS;
    CHECK(setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &page->countdown, sizeof page->countdown) == 0);

    handle(SIGUSR1, do_nothing, 0);
    const pthread_t sleeper = start_thread(sleep_until_signal, NULL);
    pthread_t threads[CALLS];
    for (size_t i = 0; i < CALLS; i++)
        threads[i] = start_thread(wait_in_vain, (void *)i);
    long changes = 0;
    while (returned < CALLS) {
        CHECK(changes++ < MOST_CHANGES);
        watch(&page->object, sizeof page->object, "object");
        page->object = changes;
        usleep(500);
        CHECK(ichnaea_unregister_object(&page->object) == 0);
        usleep(500);
    }
    for (size_t i = 0; i < CALLS; i++)
        join_thread(threads[i]);
    CHECK(page->timeout.tv_nsec == TIMEOUT_NS && page->countdown.tv_usec == 0);
    CHECK(page->remaining.tv_sec == 0 && page->remaining.tv_nsec == 0 && page->after_signal.tv_sec == 0);

    watch(&page->object, sizeof page->object, "object");
    usleep(TIMEOUT_NS / 1000);
    CHECK(pthread_kill(sleeper, SIGUSR1) == 0);
    join_thread(sleeper);
    EXPECT_TOTAL(changes, "write object");
    return 0;
}
