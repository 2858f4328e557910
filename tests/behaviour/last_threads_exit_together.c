/*
 * A process ends when its first thread leaves by the exit call while the only other one is still on its way out.
 *
 * record: -w counter
 * glibc: under musl a thread must not leave by the exit call
 */
#include "expect.h"

/* Releasing these draws the other thread's exit out. */
enum { MUTEXES = 2000 };

volatile int counter;
static pthread_barrier_t *locked;

THREAD(leave_holding_mutexes)
{
    for (int i = 0; i < MUTEXES; i++)
        CHECK(pthread_mutex_lock((pthread_mutex_t *)argument + i) == 0);
    pthread_barrier_wait(locked);
    syscall(SYS_exit, 0);
    return NULL;
}

static void leave_together(void)
{
    pthread_mutex_t *mutexes = calloc(1, sizeof(pthread_mutex_t[MUTEXES]));
    pthread_mutexattr_t robust;
    pthread_mutexattr_init(&robust);
    pthread_mutexattr_setrobust(&robust, PTHREAD_MUTEX_ROBUST);
    for (int i = 0; i < MUTEXES; i++)
        pthread_mutex_init(&mutexes[i], &robust);
    locked = map_pages(1);
    pthread_barrier_init(locked, NULL, 2);
    start_thread(leave_holding_mutexes, mutexes);
    pthread_barrier_wait(locked);
    CHECK(pthread_mutex_lock(&mutexes[MUTEXES - 1]) == EOWNERDEAD);
    syscall(SYS_exit, 0);
}

int main(void)
{
    for (int i = 0; i < ROUNDS; i++) {
        pid_t child = fork();
        if (child == 0)
            leave_together();
        CHECK(wait_for(child) == 0);
    }
    counter = 1;
    EXPECT("write counter new=1");
    return 0;
}
