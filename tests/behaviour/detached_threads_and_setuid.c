/*
 * Detached threads end, which under musl unmaps the stack that they stand on, while setuid signals every thread.
 *
 * record: -w visits -w visit::mine --writes
 * varies: count
 */
#include "expect.h"

#include <semaphore.h>

enum { THREADS = 40 };

static __thread volatile long visits;
static sem_t done;

THREAD(visit)
{
    volatile long mine;
    mine = 1;
    visits = mine;
    CHECK(sem_post(&done) == 0);
    return NULL;
}

int main(void)
{
    CHECK(sem_init(&done, 0, 0) == 0);
    for (int i = 0; i < THREADS; i++) {
        CHECK(pthread_detach(start_thread(visit, NULL)) == 0);
        CHECK(setuid(getuid()) == 0);
    }
    for (int i = 0; i < THREADS; i++)
        CHECK(sem_wait(&done) == 0);
    EXPECT_TOTAL(THREADS, "write visits old=0 new=1 stack=visit");
    EXPECT_TOTAL(THREADS, "write visit::mine new=1 stack=visit");
    return 0;
}
