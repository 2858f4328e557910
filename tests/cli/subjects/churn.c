/* Has argv[1] threads in a row, and two that last, each count in a slot of its own. Then dies of signal argv[2]. */
#include <ichnaea.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#define STEPS 200

volatile int slots[3] ICHNAEA_ISOLATE_GLOBAL;
static pthread_barrier_t counted;

static __attribute__((noinline)) void *count(void *slot)
{
    for (int i = 0; i < STEPS; i++) {
        *(volatile int *)slot += 1;
    }
    return NULL;
}

static void *count_and_stay(void *slot)
{
    count(slot);
    pthread_barrier_wait(&counted);
    pause();
    return NULL;
}

int main(int argc, char **argv)
{
    pthread_t thread;
    if (argc != 3) {
        return 2;
    }
    pthread_barrier_init(&counted, NULL, 2);
    for (size_t slot = 1; slot < 3; slot++) {
        pthread_create(&thread, NULL, count_and_stay, (void *)&slots[slot]);
        pthread_barrier_wait(&counted);
    }
    for (long left = strtol(argv[1], NULL, 10); left > 0; left--) {
        pthread_create(&thread, NULL, count, (void *)&slots[0]);
        pthread_join(thread, NULL);
    }
    return raise((int)strtol(argv[2], NULL, 10));
}
