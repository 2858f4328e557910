/* Traces for `races` to read: sharing WAY THREADS ROUNDS, where the threads share the rounds. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum { CELLS = 1 << 20 };

struct {
    volatile long hits;
    volatile long bytes;
    volatile long limit;
    atomic_long ticket;
} totals = {.limit = 1};

volatile long cells[CELLS];

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t barrier;
static pthread_mutex_t *passing_locks;
static void (*step)(long round);
static long rounds_each;

static void race(long round)
{
    totals.hits += totals.limit;
    totals.bytes += round;
}

static void lock(long round)
{
    pthread_mutex_lock(&mutex);
    race(round);
    pthread_mutex_unlock(&mutex);
}

/* Each lock is used once and never destroyed. */
static void churn(long round)
{
    pthread_mutex_lock(&passing_locks[round]);
    lock(round);
    pthread_mutex_unlock(&passing_locks[round]);
}

/* Each thread has just heard from another, so no two locks have the same clock. */
static void rotate(long round)
{
    churn(round);
    sched_yield();
}

static void count(long round)
{
    atomic_fetch_add(&totals.ticket, totals.limit + round);
}

static void sweep(long round)
{
    cells[round % CELLS]++;
}

static void *work(void *first_round)
{
    pthread_barrier_wait(&barrier);
    for (long i = 0; i < rounds_each; i++) {
        step(*(long *)first_round + i);
    }
    return NULL;
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*step)(long round);
    } ways[] = {{"race", race},     {"lock", lock},   {"churn", churn},
                {"rotate", rotate}, {"count", count}, {"sweep", sweep}};
    for (size_t i = 0; argc == 4 && i < sizeof ways / sizeof *ways; i++) {
        step = strcmp(argv[1], ways[i].name) == 0 ? ways[i].step : step;
    }
    if (step == NULL) {
        return 2;
    }
    const long thread_count = strtol(argv[2], NULL, 10);
    rounds_each = strtol(argv[3], NULL, 10) / thread_count;
    passing_locks = calloc(thread_count * rounds_each, sizeof(pthread_mutex_t));
    struct {
        pthread_t thread;
        long first_round;
    } *workers = calloc(thread_count, sizeof *workers);
    pthread_barrier_init(&barrier, NULL, thread_count);
    for (long i = 0; i < thread_count; i++) {
        workers[i].first_round = i * rounds_each;
        if (pthread_create(&workers[i].thread, NULL, work, &workers[i].first_round) != 0) {
            abort();
        }
    }
    for (long i = 0; i < thread_count; i++) {
        pthread_join(workers[i].thread, NULL);
    }
    free(workers);
    return 0;
}
