/* A queue with no lock. The producer publishes each slot before it has filled it. */
#include "workload.h"

#include <pthread.h>
#include <stdatomic.h>

struct {
    atomic_int published;
    int slots[REQUESTS];
} queue;

static void produce(int position)
{
#ifdef FIXED
    process_payload(PAYLOAD_SIZE);
    queue.slots[position] = 1;
    atomic_store_explicit(&queue.published, position + 1, memory_order_release);
#else
    atomic_store_explicit(&queue.published, position + 1, memory_order_release);
    process_payload(PAYLOAD_SIZE);
    sched_yield();
    queue.slots[position] = 1; /* too late */
#endif
}

static int consume(int position)
{
    while (atomic_load_explicit(&queue.published, memory_order_acquire) <= position) {
        sched_yield();
    }
    return queue.slots[position];
}

static void *run_producer(void *unused)
{
    for (int i = 0; i < REQUESTS; i++) {
        produce(i);
    }
    return unused;
}

int main(void)
{
    pthread_t producer;
    pthread_create(&producer, NULL, run_producer, NULL);
    long total = 0;
    for (int i = 0; i < REQUESTS; i++) {
        total += consume(i);
    }
    pthread_join(producer, NULL);
    return expect_equal("the number of items", total, REQUESTS);
}
