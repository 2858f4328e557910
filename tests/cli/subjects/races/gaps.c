/* Threads use `total` correctly, and leave gaps in the trace in the way that the argument names. */
#include "turns.h"

#include <ichnaea.h>

volatile long total;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static void add(void)
{
    pthread_mutex_lock(&mutex);
    total++;
    pthread_mutex_unlock(&mutex);
}

static void *write_and_unlock_in_pause(void *unused)
{
    pthread_mutex_lock(&mutex);
    total++;
    ichnaea_pause();
    pthread_mutex_unlock(&mutex);
    pass_turn(1);
    return unused;
}

static void *lock_in_pause_and_write(void *unused)
{
    await_turn(1);
    pthread_mutex_lock(&mutex);
    ichnaea_resume();
    total++;
    pthread_mutex_unlock(&mutex);
    return unused;
}

/* It holds the lock when the recorder attaches, and the other thread waits for it. */
static void *hold_until_line(void *unused)
{
    pthread_mutex_lock(&mutex);
    pass_turn(1);
    usleep(50000);
    printf("ready %d\n", getpid());
    fflush(stdout);
    getchar();
    total++;
    pthread_mutex_unlock(&mutex);
    return unused;
}

static void *wait_and_add(void *unused)
{
    await_turn(1);
    add();
    return unused;
}

/* Its one chunk of the trace outlives many of the busy thread's. */
static void *add_seldom(void *unused)
{
    for (int i = 1; i < 40; i += 2) {
        await_turn(i);
        add();
        pass_turn(i + 1);
    }
    return unused;
}

static void *add_often(void *waits)
{
    for (int i = 1; i < 40; i += 2) {
        for (int j = 0; j < 1000; j++) {
            add();
        }
        pass_turn(i);
        await_turn(i + 1);
    }
    if (waits != NULL) {
        printf("ready %d\n", getpid());
        fflush(stdout);
        getchar();
    }
    return NULL;
}

int main(int argc, char **argv)
{
    const char *way = argv[argc - 1];
    if (strcmp(way, "pause") == 0) {
        run_both(write_and_unlock_in_pause, lock_in_pause_and_write, NULL);
    } else if (strcmp(way, "attach") == 0) {
        run_both(hold_until_line, wait_and_add, NULL);
    } else {
        run_both(add_often, add_seldom, strcmp(way, "running") == 0 ? &mutex : NULL);
    }
    return 0;
}
