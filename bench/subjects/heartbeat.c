/* Threads that wake often. When its input ends, it prints the longest time for which the first could not. */
#include "timing.h"

#include <poll.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <unistd.h>

enum { OTHER_THREADS = 7 };

volatile long beats __attribute__((aligned(4096)));

static void *doze(void *unused)
{
    while (usleep(10000) == 0) {
    }
    return unused;
}

int main(void)
{
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    for (int i = 0; i < OTHER_THREADS; i++) {
        pthread_t thread;
        require(pthread_create(&thread, NULL, doze, NULL) == 0, "start a thread");
    }
    puts("ready");
    fflush(stdout);
    double longest = 0;
    double last = now_ns(CLOCK_MONOTONIC);
    while (poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, 1) <= 0) {
        const double now = now_ns(CLOCK_MONOTONIC);
        longest = now - last > longest ? now - last : longest;
        last = now;
        beats++;
    }
    printf("longest_ns=%f\n", longest);
    return 0;
}
