/* Threads that each wait in one system call, for argv[1] seconds or until the input ends, and say how that went. */
#include <errno.h>
#include <ichnaea.h>
#include <linux/futex.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

volatile int counter ICHNAEA_ISOLATE_GLOBAL;

static const char *const calls[] = {"nanosleep", "poll", "select", "ppoll", "futex", "read", "epoll_wait", "poll_ever"};
static int seconds;

static long wait_in(size_t call)
{
    struct timespec time = {.tv_sec = seconds};
    struct epoll_event event = {.events = EPOLLIN};
    int word = 0;
    sigset_t everything;
    sigfillset(&everything);
    switch (call) {
    case 0:
        return nanosleep(&time, NULL);
    case 1:
        return poll(NULL, 0, seconds * 1000);
    case 2:
        return select(0, NULL, NULL, NULL, &(struct timeval){.tv_sec = seconds});
    case 3:
        return ppoll(NULL, 0, &time, &everything);
    case 4:
        return syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, 0, &time) < 0 && errno == ETIMEDOUT ? 0 : -1;
    case 5:
        return read(STDIN_FILENO, &word, 1);
    case 6:
        word = epoll_create1(0);
        epoll_ctl(word, EPOLL_CTL_ADD, STDIN_FILENO, &event);
        return epoll_wait(word, &event, 1, -1) - 1;
    default:
        return poll(&(struct pollfd){.fd = STDIN_FILENO}, 1, -1) - 1;
    }
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void *run(void *name)
{
    const double start = now();
    errno = 0;
    const long result = wait_in((size_t)((const char *const *)name - calls));
    printf("%s %ld %f %f\n", *(const char *const *)name, result, start, now());
    fflush(stdout);
    counter++;
    return NULL;
}

int main(int argc, char **argv)
{
    enum { COUNT = sizeof calls / sizeof *calls };
    pthread_t threads[COUNT];
    seconds = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 1;
    for (size_t i = 1; i < COUNT; i++) {
        pthread_create(&threads[i], NULL, run, (void *)&calls[i]);
    }
    printf("ready %d\n", getpid());
    fflush(stdout);
    run((void *)&calls[0]);
    for (size_t i = 1; i < COUNT; i++) {
        pthread_join(threads[i], NULL);
    }
    return 0;
}
