/*
 * A child that its parent attaches to shows only its own signals, whether it was stopped, asleep, busy or in exec.
 *
 * record: -w turns
 * reason: under ptrace
 * varies: count
 */
#include "expect.h"

#include <fcntl.h>
#include <sys/ptrace.h>

/* How many further children are attached to, each at another moment of its exec. */
#ifndef EXECS
#define EXECS 10
#endif

enum state { STOPPED, ASLEEP, BUSY, THREADED, EXECING, EXECING_AFTER_MANY_FORKS, STATES };

volatile int turns;

static volatile int *attached;

THREAD(idle)
{
    for (;;)
        pause();
    return NULL;
}

static _Noreturn void be_child(enum state state, int input)
{
    char go = 0;
    if (state == EXECING_AFTER_MANY_FORKS)
        CHECK(read(input, &go, 1) == 1);
    if (state >= EXECING && dup2(input, STDIN_FILENO) == STDIN_FILENO)
        execl("/bin/sh", "sh", "-c", "read line; kill -USR1 $$", NULL);
    if (state == THREADED)
        start_thread(idle, NULL);
    if (state == STOPPED) {
        raise(SIGSTOP);
        CHECK(*attached);
    }
    while (!*attached) {
        turns = 1;
        if (state != BUSY)
            usleep(20000);
    }
    turns = 2;
    raise(SIGUSR1);
    _exit(1);
}

/* The first signal that the child is about to get, apart from those of stopping and going on. */
static int next_signal(pid_t child)
{
    for (int status = 0;; CHECK(ptrace(PTRACE_CONT, child, NULL, NULL) == 0)) {
        CHECK(waitpid(child, &status, 0) == child && WIFSTOPPED(status));
        if (status >> 16 == 0 && WSTOPSIG(status) != SIGSTOP && WSTOPSIG(status) != SIGCONT &&
            WSTOPSIG(status) != SIGTRAP)
            return WSTOPSIG(status);
    }
}

static void fork_many(void)
{
    for (int i = 0; i < 100; i++) {
        pid_t child = fork();
        if (child == 0)
            _exit(0);
        CHECK(wait_for(child) == 0);
    }
}

static void debug(enum state state, int request, useconds_t delay)
{
    int ends[2];
    CHECK(pipe2(ends, O_CLOEXEC) == 0);
    *attached = 0;
    pid_t child = fork();
    if (child == 0)
        be_child(state, ends[0]);
    if (state == EXECING_AFTER_MANY_FORKS) {
        fork_many();
        CHECK(write(ends[1], "", 1) == 1);
    }
    int status = 0;
    if (state == STOPPED)
        CHECK(waitpid(child, &status, WUNTRACED) == child && WIFSTOPPED(status));
    else
        usleep(delay);
    skip_unless(ptrace(request, child, NULL, NULL) == 0 || kill(child, SIGKILL) != 0, "ptrace is forbidden");
    *attached = 1;
    CHECK(close(ends[0]) == 0 && close(ends[1]) == 0);
    CHECK(next_signal(child) == SIGUSR1);
    kill(child, SIGKILL);
    CHECK(wait_for(child) == 128 + SIGKILL);
}

int main(void)
{
    attached = map_pages_at(NULL, 1, MAP_SHARED);
    for (enum state state = 0; state < STATES; state++) {
        const useconds_t delay = state >= EXECING ? 300 : 5000;
        debug(state, PTRACE_SEIZE, delay);
        debug(state, PTRACE_ATTACH, delay);
    }
    for (unsigned i = 0; i < EXECS; i++)
        debug(EXECING, i % 2 == 0 ? PTRACE_SEIZE : PTRACE_ATTACH, i * 2000 / EXECS);
    turns = 3;
    ALLOW("write turns new=1");
    EXPECT("write turns new=3");
    return 0;
}
