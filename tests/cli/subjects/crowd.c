/*
 * A heap object whose page two threads use without a break. Each line of the input has them add that much more to the
 * object, and is answered with the sum.
 */
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { THREADS = 2 };

struct ledger {
    atomic_long sum;
    volatile long last_order;
    long constant;
};

struct {
    struct ledger ledger;
    atomic_long laps;
} * block;
struct ledger *ledger;
static atomic_long granted, claimed, finished;
static atomic_bool ending;

static void *work(void *unused)
{
    (void)unused;
    size_t laps = 0;
    for (; !ending; laps++) {
        long ticket = claimed;
        block->laps++;
        if (ticket < granted && atomic_compare_exchange_strong(&claimed, &ticket, ticket + 1)) {
            ledger->sum++;
            finished++;
        }
        sched_yield();
    }
    return (void *)laps;
}

int main(void)
{
    pthread_t threads[THREADS];
    block = calloc(1, sizeof *block);
    ledger = &block->ledger;
    ledger->constant = 1234567;
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, work, NULL);

    char line[64];
    printf("ready %d\n", getpid());
    while (fflush(stdout) == 0 && fgets(line, sizeof line, stdin) != NULL) {
        const long order = strtol(line, NULL, 10);
        granted += order;
        while (finished < granted)
            usleep(100);
        ledger->last_order = order;
        printf("%ld done\n", ledger->sum);
    }

    ending = 1;
    long laps = 0;
    for (int i = 0; i < THREADS; i++) {
        void *result = NULL;
        pthread_join(threads[i], &result);
        laps += (long)result;
    }
    return laps != block->laps || ledger->constant != 1234567;
}
