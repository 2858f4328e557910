/* As many rounds as the argument says on each of two threads, with one stray write in the middle. The threads run one
 * after the other, so that the order of the events is fixed. */
#include <pthread.h>
#include <stdlib.h>

struct {
    long produced;
    long consumed;
    int level;
} queue;

static long rounds;

static __attribute__((noinline)) void stray(void)
{
    queue.level = -999;
}

static void *consume(void *unused)
{
    for (long i = 0; i < rounds; i++) {
        queue.consumed = i;
    }
    return unused;
}

int main(int argc, char **argv)
{
    rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
    for (long i = 0; i < rounds; i++) {
        queue.level = (int)(queue.produced++ % 100);
        if (i == rounds / 2) {
            stray();
        }
    }
    pthread_t consumer;
    pthread_create(&consumer, NULL, consume, NULL);
    return pthread_join(consumer, NULL);
}
