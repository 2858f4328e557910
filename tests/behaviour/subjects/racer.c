/* Two threads add to a counter with a plain instruction until they have lost an update. Prints adds and sum. */
#include "../expect.h"

enum { ADDS = 2000, MOST_ATTEMPTS = 100 };

long counter;
static pthread_barrier_t barrier;

THREAD(add)
{
    pthread_barrier_wait(&barrier);
    for (int i = 0; i < ADDS; i++)
        __asm__ volatile("incq %0" : "+m"(counter) : : "cc");
    return NULL;
}

int main(void)
{
    long adds = 0;
    pthread_barrier_init(&barrier, NULL, 2);
    for (int attempt = 0; attempt < MOST_ATTEMPTS && counter == adds; attempt++) {
        run_threads(2, add);
        adds += 2L * ADDS;
    }
    printf("%ld %ld\n", adds, counter);
    return 0;
}
