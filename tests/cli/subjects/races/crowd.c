/* THREADS threads each take ROUNDS turns at `total` under one mutex, and take a new lock in each. With a third argument
 * the main thread reads it before it joins them. */
#include "turns.h"

volatile long total;
volatile long setting;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t barrier;
static long rounds;
static int done;

static void *take_turns(void *own_locks)
{
    pthread_barrier_wait(&barrier);
    for (pthread_mutex_t *own = own_locks; own != (pthread_mutex_t *)own_locks + rounds; own++) {
        pthread_mutex_lock(own);
        pthread_mutex_lock(&mutex);
        total += setting;
        pthread_mutex_unlock(&mutex);
        pthread_mutex_unlock(own);
        sched_yield();
    }
    __atomic_fetch_add(&done, 1, __ATOMIC_RELEASE);
    return NULL;
}

int main(int argc, char **argv)
{
    const int count = (int)strtol(argv[1], NULL, 10);
    rounds = strtol(argv[2], NULL, 10);
    pthread_t *threads = calloc(count, sizeof *threads);
    pthread_mutex_t *locks = calloc(count * rounds, sizeof(pthread_mutex_t));
    setting = 1;
    pthread_barrier_init(&barrier, NULL, count);
    for (int i = 0; i < count; i++) {
        require(pthread_create(&threads[i], NULL, take_turns, locks + i * rounds) == 0);
    }
    while (argc > 3 && (__atomic_load_n(&done, __ATOMIC_ACQUIRE) != count || total != count * rounds)) {
        usleep(1000);
    }
    for (int i = 0; i < count; i++) {
        pthread_join(threads[i], NULL);
    }
    free(locks);
    free(threads);
    return total != count * rounds;
}
