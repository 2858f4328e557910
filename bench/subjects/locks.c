/* `locks store` or `locks lock`, 12 frames deep and beside an idle thread; or `locks churn THREADS LOCKS`. */
#include "timing.h"

#include <pthread.h>
#include <unistd.h>

enum { PAGE = 4096, FRAMES_OF_OUR_OWN = 7 };

struct __attribute__((aligned(PAGE))) {
    volatile long value;
} watched;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static long locks_each;

static NOINLINE void store(long count)
{
    while (count-- > 0) {
        watched.value = count;
    }
}

static NOINLINE void lock_and_unlock(long count)
{
    while (count-- > 0) {
        pthread_mutex_lock(&mutex);
        pthread_mutex_unlock(&mutex);
    }
}

static NOINLINE void descend(int frames, batch_function *batch) /* NOLINT(misc-no-recursion): it makes the stack. */
{
    if (frames > 1) {
        descend(frames - 1, batch);
    } else {
        print_timing(time_batches(batch));
    }
    __asm__ volatile("");
}

static void *idle(void *unused)
{
    pause();
    return unused;
}

/* Each lock has an address of its own. */
static void *churn(void *unused)
{
    pthread_mutex_t *locks = calloc((size_t)locks_each, sizeof(pthread_mutex_t));
    require(locks != NULL, "allocate the locks");
    for (long i = 0; i < locks_each; i++) {
        pthread_mutex_init(&locks[i], NULL);
        pthread_mutex_lock(&locks[i]);
        (void)watched.value;
        pthread_mutex_unlock(&locks[i]);
        pthread_mutex_destroy(&locks[i]);
    }
    (void)unused;
    return locks;
}

int main(int argc, char **argv)
{
    require(argc >= 2, "run without a kind");
    pthread_t thread;
    if (argc == 4) {
        const long threads = strtol(argv[2], NULL, 10);
        locks_each = strtol(argv[3], NULL, 10) / threads;
        for (long i = 0; i < threads; i++) {
            require(pthread_create(&thread, NULL, churn, NULL) == 0 && pthread_join(thread, NULL) == 0, "run a thread");
        }
        return 0;
    }
    require(pthread_create(&thread, NULL, idle, NULL) == 0, "start a thread");
    descend(FRAMES_OF_OUR_OWN, strcmp(argv[1], "store") == 0 ? store : lock_and_unlock);
    return 0;
}
