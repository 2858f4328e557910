/*
 * Accesses and system calls work under every way of blocking all signals: a mask, a handler's mask, the mask of a
 * wait, one edited into a signal frame, and one inherited by a thread or across exec.
 *
 * record: -w counter
 */
#include "expect.h"

#include <poll.h>
#include <sys/epoll.h>
#include <sys/select.h>

volatile int counter;

static void touch(void)
{
    sigset_t mask;
    CHECK(pthread_sigmask(SIG_BLOCK, NULL, &mask) == 0 && sigismember(&mask, SIGSEGV) && sigismember(&mask, SIGSYS));
    counter = 1;
    EXPECT("write counter");
}

HANDLER(touch_in_handler)
{
    touch();
}
HANDLER(block_on_return)
{
    sigfillset(&((ucontext_t *)context)->uc_sigmask);
}
THREAD(touch_in_thread)
{
    touch();
    return NULL;
}

static void wait_in_each_way(void)
{
    sigset_t all_but_one;
    struct epoll_event event;
    sigfillset(&all_but_one);
    sigdelset(&all_but_one, SIGUSR1);
    handle(SIGUSR1, touch_in_handler, 0);
    CHECK(raise(SIGUSR1) == 0 && sigsuspend(&all_but_one) == -1 && errno == EINTR);
    CHECK(raise(SIGUSR1) == 0 && ppoll(NULL, 0, NULL, &all_but_one) == -1 && errno == EINTR);
    CHECK(raise(SIGUSR1) == 0 && pselect(0, NULL, NULL, NULL, NULL, &all_but_one) == -1 && errno == EINTR);
    CHECK(raise(SIGUSR1) == 0 && epoll_pwait(epoll_create1(0), &event, 1, -1, &all_but_one) == -1 && errno == EINTR);
}

int main(int argc, char **argv)
{
    if (argc > 1) {
        touch();
        join_thread(start_thread(touch_in_thread, NULL));
        return 0;
    }
    struct sigaction action = {.sa_sigaction = touch_in_handler, .sa_flags = SA_SIGINFO};
    sigfillset(&action.sa_mask);
    CHECK(sigaction(SIGUSR1, &action, NULL) == 0 && raise(SIGUSR1) == 0);
    handle(SIGUSR2, block_on_return, 0);
    CHECK(raise(SIGUSR2) == 0);
    touch();
    wait_in_each_way();
    touch();
    return execl(argv[0], argv[0], "again", NULL);
}
