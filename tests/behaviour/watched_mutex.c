/*
 * A watched mutex and condition variable still exclude and wake.
 *
 * record: -w mutex -w changed -w turn --depth 4
 * varies: count
 * history: none
 * glibc: under musl a waiter sleeps on a word of its own
 */
#include "expect.h"

enum { THREADS = 3, TURNS = 100 };

pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
volatile size_t turn;

THREAD(take_turns)
{
    for (size_t mine = (size_t)argument; mine < (size_t)THREADS * TURNS; mine += THREADS) {
        pthread_mutex_lock(&mutex);
        while (turn != mine)
            pthread_cond_wait(&changed, &mutex);
        turn = mine + 1;
        pthread_cond_broadcast(&changed);
        pthread_mutex_unlock(&mutex);
    }
    return NULL;
}

int main(void)
{
    run_threads(THREADS, take_turns);
    EXPECT_TOTAL(THREADS * TURNS, "write turn");
    EXPECT_SOME("read turn");
    EXPECT_SOME("access mutex module=" LIBC);
    EXPECT_SOME("read changed via=syscall:futex");
    EXPECT_SOME("access changed module=" LIBC);
    return 0;
}
