/*
 * Threads that count and wait on a watched page lose no update and no wake-up while the object comes and goes, the
 * page's protection is set, and the process forks. Each child finds the page as it was at one moment.
 */
#include "expect.h"

#include <semaphore.h>

enum { WORKERS = 2, CHANGES = 60 };

static struct {
    long object;
    char gap[256];
    pthread_mutex_t mutex;
    sem_t turns[WORKERS];
    long first;
    long second;
    long atomic;
    volatile bool over;
} page PAGE_ALIGNED;

static void *take_turns(void *argument)
{
    const long self = (long)argument;
    long laps = 0;
    for (bool over = false; !over; laps++) {
        CHECK(sem_wait(&page.turns[self]) == 0);
        over = page.over;
        CHECK(sem_post(&page.turns[(self + 1) % WORKERS]) == 0);
        __atomic_add_fetch(&page.atomic, 1, __ATOMIC_RELAXED);
        pthread_mutex_lock(&page.mutex);
        page.first++;
        page.second++;
        pthread_mutex_unlock(&page.mutex);
    }
    return (void *)laps;
}

static void check_in_child(void)
{
    pthread_mutex_lock(&page.mutex);
    const long count = page.first;
    pid_t child = fork();
    if (child == 0)
        _exit(page.first == count && page.second == count && ++page.first != 0 ? 0 : 1);
    pthread_mutex_unlock(&page.mutex);
    CHECK(wait_for(child) == 0);
}

int main(void)
{
    pthread_t workers[WORKERS];
    for (long i = 0; i < WORKERS; i++)
        CHECK(sem_init(&page.turns[i], 0, i == 0) == 0);
    for (long i = 0; i < WORKERS; i++)
        workers[i] = start_thread(take_turns, (void *)i);
    for (int i = 0; i < CHANGES; i++) {
        watch(&page.object, sizeof page.object, "object");
        usleep(500);
        if (i % 2)
            check_in_child();
        else
            CHECK(mprotect(&page, PAGE, PROT_READ | PROT_WRITE) == 0);
        CHECK(ichnaea_unregister_object(&page.object) == 0);
    }
    page.over = true;
    long laps = 0;
    for (int i = 0; i < WORKERS; i++)
        laps += (long)join_thread(workers[i]);
    CHECK(page.atomic == laps && page.first == laps && page.second == laps);
    EXPECT_TOTAL(0, "access object");
    return 0;
}
