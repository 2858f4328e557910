/* Two threads in a fixed interleaving for each object. Only `balance` loses an update. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

#define STEP __attribute__((noinline))

int balance = 100;
int locked;
int owner;
int reset;
atomic_int added;
atomic_int swapped;
int slots[200];

/* Only the baton's holder runs, so that the threads interleave in one way. */
static struct __attribute__((aligned(4096))) {
    pthread_barrier_t barrier;
    pthread_mutex_t baton;
} turns = {.baton = PTHREAD_MUTEX_INITIALIZER};
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static void meet(void)
{
    pthread_mutex_unlock(&turns.baton);
    pthread_barrier_wait(&turns.barrier);
    pthread_mutex_lock(&turns.baton);
}

/* Lets the other thread take one whole step. */
static void yield_turn(void)
{
    meet();
    meet();
}

static STEP void deposit(int amount, bool slow)
{
    const int seen = balance;
    if (slow) {
        yield_turn();
    }
    balance = seen + amount;
}

static STEP void swap_in(int amount, bool slow)
{
    int seen = atomic_load(&swapped);
    if (slow) {
        yield_turn();
    }
    while (!atomic_compare_exchange_strong(&swapped, &seen, seen + amount)) {
    }
}

static STEP void count_locked(int amount, bool slow)
{
    if (locked >= 0 && slow) {
        yield_turn();
    }
    pthread_mutex_lock(&mutex);
    locked += amount;
    pthread_mutex_unlock(&mutex);
    atomic_fetch_add(&added, amount);
}

static STEP void claim(int amount, bool slow)
{
    if (owner >= 0 && slow) {
        yield_turn();
    }
    owner = slow ? 1000 : amount;
    if (!slow) {
        return;
    }
    meet();
    meet();
}

static STEP void take_turns(bool slow)
{
    void (*const steps[])(int, bool) = {deposit, swap_in, count_locked};
    for (int i = 0; i < 3; i++) {
        if (!slow) {
            meet();
        }
        steps[i](slow ? 10 : 5, slow);
        if (!slow) {
            meet();
        }
    }
    slots[slow] = 1;
}

static void *other_thread(void *unused)
{
    pthread_mutex_lock(&turns.baton);
    take_turns(false);
    for (int round = 1; round <= 6; round++) {
        meet();
        claim(round, false);
        meet();
    }
    reset += 3;
    pthread_mutex_unlock(&turns.baton);
    return unused;
}

int main(void)
{
    const int before = reset;
    pthread_t other;
    pthread_barrier_init(&turns.barrier, NULL, 2);
    pthread_mutex_lock(&turns.baton);
    pthread_create(&other, NULL, other_thread, NULL);
    take_turns(true);
    for (int round = 0; round < 3; round++) {
        claim(0, true);
    }
    pthread_mutex_unlock(&turns.baton);
    pthread_join(other, NULL);
    reset = 0;
    return before;
}
