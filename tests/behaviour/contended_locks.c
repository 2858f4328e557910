/*
 * Plain, robust and priority-inheriting mutexes exclude under contention: in an object, beside one, and on a page that
 * is armed and disarmed meanwhile.
 *
 * record: --depth 1
 * varies: count
 * history: none
 */
#include "expect.h"

#include <stdatomic.h>

enum { THREADS = 3, LAPS = 30 };
enum kind { PLAIN, ROBUST, INHERITING, KINDS };

static struct {
    pthread_mutex_t mutexes[KINDS];
    volatile long counts[KINDS];
} * page;
static atomic_int working;

THREAD(contend)
{
    for (int i = 0; i < LAPS * KINDS; i++) {
        CHECK(pthread_mutex_lock(&page->mutexes[i % KINDS]) == 0);
        const long count = page->counts[i % KINDS];
        usleep(50); /* The others then sleep on the mutex. */
        page->counts[i % KINDS] = count + 1;
        CHECK(pthread_mutex_unlock(&page->mutexes[i % KINDS]) == 0);
    }
    working--;
    return NULL;
}

static void run_contenders(bool flickers)
{
    pthread_t threads[THREADS];
    working = THREADS;
    for (int i = 0; i < THREADS; i++)
        threads[i] = start_thread(contend, NULL);
    while (flickers && working > 0) {
        watch(page->mutexes, sizeof page->mutexes, "flickering");
        usleep(300);
        CHECK(ichnaea_unregister_object(page->mutexes) == 0);
        usleep(300);
    }
    for (int i = 0; i < THREADS; i++)
        join_thread(threads[i]);
}

int main(void)
{
    page = map_pages(1);
    for (enum kind kind = 0; kind < KINDS; kind++) {
        pthread_mutexattr_t attributes;
        CHECK(pthread_mutexattr_init(&attributes) == 0);
        CHECK(kind != ROBUST || pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST) == 0);
        CHECK(kind != INHERITING || pthread_mutexattr_setprotocol(&attributes, PTHREAD_PRIO_INHERIT) == 0);
        CHECK(pthread_mutex_init(&page->mutexes[kind], &attributes) == 0);
    }
    run_contenders(true);
    ALLOW("access flickering");

    watch(page->counts, sizeof page->counts, "counts");
    run_contenders(false);
    watch(page->mutexes, sizeof page->mutexes, "mutexes");
    run_contenders(false);
    for (enum kind kind = 0; kind < KINDS; kind++) {
        CHECK(page->counts[kind] == 3L * THREADS * LAPS);
        EXPECT_TOTAL(2 * THREADS * LAPS, "write counts offset=%zu", kind * sizeof(long));
        EXPECT_TOTAL(2 * THREADS * LAPS + 1, "read counts offset=%zu", kind * sizeof(long));
    }
    EXPECT_SOME("access mutexes via=cpu module=" LIBC);
    EXPECT_SOME("access mutexes via=syscall:futex");
    return 0;
}
