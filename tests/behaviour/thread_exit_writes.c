/*
 * The kernel's writes at a thread's exit reach guarded pages: the join ends, and a robust mutex reports the death.
 *
 * varies: count
 */
#include "expect.h"

static struct {
    pthread_mutex_t mutex;
    volatile int beside;
} shared __attribute__((aligned(64)));

THREAD(die_holding_mutex)
{
    /* A thread's locals share a page with the id that the kernel clears. */
    static __thread volatile int local;
    watch(&local, sizeof local, "local");
    local = 1;
    CHECK(pthread_mutex_lock(&shared.mutex) == 0);
    return NULL;
}

int main(void)
{
    pthread_mutexattr_t robust;
    pthread_mutexattr_init(&robust);
    pthread_mutexattr_setrobust(&robust, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(&shared.mutex, &robust);
    watch(&shared.beside, sizeof shared.beside, "beside");
    join_thread(start_thread(die_holding_mutex, NULL));
    CHECK(pthread_mutex_lock(&shared.mutex) == EOWNERDEAD);
    shared.beside = 1;
    EXPECT("write local new=1");
    EXPECT("write beside new=1");
    return 0;
}
