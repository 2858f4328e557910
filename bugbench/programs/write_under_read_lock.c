/* A lookup takes the table's lock for reading, but also counts itself there. */
#include "workload.h"

#include <pthread.h>

struct {
    pthread_rwlock_t lock;
    long lookups;
} table = {.lock = PTHREAD_RWLOCK_INITIALIZER};
pthread_barrier_t start;

static void look_up(void)
{
#ifdef FIXED
    pthread_rwlock_wrlock(&table.lock);
#else
    pthread_rwlock_rdlock(&table.lock);
#endif
    const long earlier = table.lookups;
    process_payload(PAYLOAD_SIZE);
    table.lookups = earlier + 1;
    pthread_rwlock_unlock(&table.lock);
}

static void *run_client(void *unused)
{
    pthread_barrier_wait(&start);
    for (int i = 0; i < REQUESTS / 2; i++) {
        look_up();
    }
    return unused;
}

int main(void)
{
    pthread_t clients[2];
    pthread_barrier_init(&start, NULL, 2);
    pthread_create(&clients[0], NULL, run_client, NULL);
    pthread_create(&clients[1], NULL, run_client, NULL);
    pthread_join(clients[0], NULL);
    pthread_join(clients[1], NULL);
    return expect_equal("the number of lookups", table.lookups, REQUESTS);
}
