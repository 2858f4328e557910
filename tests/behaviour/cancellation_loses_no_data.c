/*
 * A thread is cancelled in a call that blocks or has not begun, and never after one that has taken effect. musl, and
 * glibc from 2.41 on, tell these apart by the address at which its signal interrupts the thread.
 *
 * record: -w byte
 * varies: count
 */
#include "expect.h"

#ifdef __GLIBC__
#include <gnu/libc-version.h>
#endif
#include <poll.h>
#include <semaphore.h>
#include <sys/ioctl.h>

enum { RACES = 300, BYTES = 64 };
enum wait { IN_READ, IN_POLL, IN_SLEEP, IN_SEMAPHORE, IN_SIGWAIT, WAIT_COUNT };

char byte;

static int ends[2];
static sem_t never;
static _Atomic pid_t started;
static _Atomic int received;

THREAD(block)
{
    sigset_t none;
    int number = 0;
    sigemptyset(&none);
    started = gettid();
    switch ((enum wait)(uintptr_t)argument) {
    case IN_READ:
        CHECK(read(ends[0], &byte, 1) < 0);
        break;
    case IN_POLL:
        poll(NULL, 0, -1);
        break;
    case IN_SLEEP:
        sleep(1000);
        break;
    case IN_SEMAPHORE:
        sem_wait(&never);
        break;
    default:
        sigwait(&none, &number);
    }
    return NULL;
}

THREAD(drain)
{
    started = gettid();
    while (read(ends[0], &byte, 1) == 1)
        received++;
    return NULL;
}

static pthread_t start(void *(*body)(void *), uintptr_t argument)
{
    started = 0;
    const pthread_t thread = start_thread(body, (void *)argument);
    while (started == 0)
        sched_yield();
    return thread;
}

static void cancel(pthread_t thread)
{
    CHECK(pthread_cancel(thread) == 0 && join_thread(thread) == PTHREAD_CANCELED);
}

int main(void)
{
    CHECK(pipe(ends) == 0 && sem_init(&never, 0, 0) == 0);
    for (unsigned i = 0; i < 3 * WAIT_COUNT; i++) {
        const pthread_t thread = start(block, i % WAIT_COUNT);
        await_sleep(started);
        cancel(thread);
    }

#ifdef __GLIBC__
    /* An older glibc may cancel a thread whose read has just succeeded. */
    const bool is_exact = strverscmp(gnu_get_libc_version(), "2.41") >= 0;
#else
    const bool is_exact = true;
#endif
    for (int i = 0; i < RACES; i++) {
        char bytes[BYTES] = {0};
        received = 0;
        const pthread_t thread = start(drain, 0);
        CHECK(write(ends[1], bytes, BYTES) == BYTES);
        while (received < i % (BYTES / 2))
            sched_yield();
        cancel(thread);
        int left = 0;
        CHECK(ioctl(ends[0], FIONREAD, &left) == 0 && (left == 0 || read(ends[0], bytes, BYTES) == left));
        CHECK(received + left == BYTES || (!is_exact && received + left == BYTES - 1));
        if (left != BYTES)
            EXPECT_SOME("write byte via=syscall:read stack=*read,drain");
    }
    return 0;
}
