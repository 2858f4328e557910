/* A home-made spin lock is released before the sequence number has been advanced, so numbers are given out twice. */
#include "workload.h"

#include <pthread.h>

struct {
    int lock;
    long next;
} sequence;
pthread_barrier_t start;

static void spin_lock(int *lock)
{
    while (__sync_lock_test_and_set(lock, 1)) {
        sched_yield();
    }
}

static void spin_unlock(int *lock)
{
    __sync_lock_release(lock);
}

static void take_number(void)
{
    spin_lock(&sequence.lock);
    const long number = sequence.next;
#ifdef FIXED
    sequence.next = number + 1;
    spin_unlock(&sequence.lock);
    process_payload(PAYLOAD_SIZE);
#else
    spin_unlock(&sequence.lock);
    process_payload(PAYLOAD_SIZE);
    sequence.next = number + 1; /* too late */
#endif
}

static void *run_clerk(void *unused)
{
    pthread_barrier_wait(&start);
    for (int i = 0; i < REQUESTS / 2; i++) {
        take_number();
    }
    return unused;
}

int main(void)
{
    pthread_t clerks[2];
    pthread_barrier_init(&start, NULL, 2);
    pthread_create(&clerks[0], NULL, run_clerk, NULL);
    pthread_create(&clerks[1], NULL, run_clerk, NULL);
    pthread_join(clerks[0], NULL);
    pthread_join(clerks[1], NULL);
    return expect_equal("the next number", sequence.next, REQUESTS);
}
